"""Published tables, and what people do with a campaign's literature."""
