"""What the lab's results add to the literature, and how far they bear it out."""
