"""Lays out each student's feedback page, keeps it up to date, and sends it."""
