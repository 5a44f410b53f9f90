"""Releases and corrects a lesson, and keeps its versions and the gradebook's cells."""
