"""The class's results, and the reports that are made from them."""
