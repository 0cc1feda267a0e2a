"""The campaign log: one append-only SQLite file, and its migrations."""
