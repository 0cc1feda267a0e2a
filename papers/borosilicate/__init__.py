"""Tg of sodium borosilicates from their structural units."""
