"""Users' files as bytes, text and blocks of numbers, whatever they hold."""
