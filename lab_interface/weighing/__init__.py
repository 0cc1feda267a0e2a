"""What to put on the balance."""
