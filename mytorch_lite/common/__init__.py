"""What checks, widgets and the course tools all need. None of it is part of the framework."""
