"""From the models to a batch, each member with its test, its odds and its reason."""
