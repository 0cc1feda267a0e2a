"""What published results say, before any result of the lab's."""
