"""One function for each live figure. It takes the controls' values and returns a ``View``."""
