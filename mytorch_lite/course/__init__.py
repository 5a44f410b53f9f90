"""Builds the lessons, and looks after a learner's notebooks."""
