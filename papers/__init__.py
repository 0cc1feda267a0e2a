"""The three papers' own methods, and crystal sites. The loop reaches them only by the `recipe` setting."""
