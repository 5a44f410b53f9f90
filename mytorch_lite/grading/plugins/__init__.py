"""Holds the plug-ins that `configure` gives to nbgrader's own commands."""
