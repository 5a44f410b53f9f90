"""Grades a lesson: its kernel only computes, and the grader judges what comes back."""

# A class that a set-up cell defines is pickled as a member of this module, on both sides.
GIVEN_MODULE = "given_cells"
