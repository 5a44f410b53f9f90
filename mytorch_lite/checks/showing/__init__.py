"""Lays a report out, as text and as HTML."""
