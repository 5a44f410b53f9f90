"""Writes the pages that tell an instructor how the class did."""
