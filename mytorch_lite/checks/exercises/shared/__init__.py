"""Inputs, torch versions and mistakes that several exercises have in common."""
