"""The models of a literature of oxide glasses."""
