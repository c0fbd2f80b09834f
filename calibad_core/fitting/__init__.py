"""From standardised rows to a scorer."""
