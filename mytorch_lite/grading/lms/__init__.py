"""Reads and writes the files of a learning management system (LMS): Canvas or Moodle."""
