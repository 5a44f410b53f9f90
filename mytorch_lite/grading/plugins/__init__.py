"""What `configure` plugs into nbgrader's own commands."""
