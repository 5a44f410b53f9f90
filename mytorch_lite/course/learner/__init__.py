"""Looks after a learner's notebooks: start, progress, save and restore, export."""
