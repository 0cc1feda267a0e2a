"""Center-Environment features for the sites of a crystal."""
