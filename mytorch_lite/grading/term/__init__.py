"""A whole term: who is in the class, when work is due, marking sheets, and the LMS."""
