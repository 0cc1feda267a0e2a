"""All that a paper's supplement needs, as one .eln archive."""
