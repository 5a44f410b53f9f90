"""Says what is wrong and when, from results alone. `explanation.py` puts it together."""
