"""Tries an answer on every case, beside torch."""
