"""What can be known: properties, conditions and processes, built in or declared, and how they are written."""
