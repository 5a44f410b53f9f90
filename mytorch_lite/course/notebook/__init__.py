"""Reads a learner's notebook: which cell is which, what runs, and in what order."""
