"""Grades a lesson: its kernel only computes, and the grader judges what comes back."""
