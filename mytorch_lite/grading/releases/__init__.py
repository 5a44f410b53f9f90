"""Releasing a lesson, and correcting it: its versions, and the gradebook's cells."""
