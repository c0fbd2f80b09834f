"""What every part uses: array types, errors, phrases, checks of input, row order and kept work."""
