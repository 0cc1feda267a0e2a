"""What the models are told of a composition."""
