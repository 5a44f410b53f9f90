"""Confines a submission's kernel, so that it reaches only what is its own. Linux only."""
