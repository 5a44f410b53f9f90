"""Makes each page of Formgrader show the grades that `mytorch-lite grades` exports."""
