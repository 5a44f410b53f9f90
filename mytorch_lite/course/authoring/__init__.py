"""Turns lessons into nbgrader masters, and writes the handout for a class."""
