"""Importing a book again: the book as last imported, the book now, and the log."""
