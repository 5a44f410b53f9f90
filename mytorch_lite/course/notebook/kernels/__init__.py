"""Runs a rebuilt notebook on a kernel, in the same way at home and in grading."""
