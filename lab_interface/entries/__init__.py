"""The ways into the log, apart from tables: commands, forms, instrument files and the inbox."""
