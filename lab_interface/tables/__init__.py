"""Tables as labs keep them: reading, importing into the log, and exporting."""
