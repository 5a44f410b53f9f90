"""`configure` plugs these into nbgrader's own commands."""
