"""Closed-loop discovery of metallic and oxide glasses."""
