"""The commands. Heavy libraries are imported inside the commands that need them."""
