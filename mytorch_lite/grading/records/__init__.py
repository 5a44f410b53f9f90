"""Stores the facts about a class, and derives each student's result from them."""
