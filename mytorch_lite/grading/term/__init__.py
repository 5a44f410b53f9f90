"""The commands that run a term. Each file is named after its command."""
