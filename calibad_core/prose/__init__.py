"""Results in plain words: findings, cautions, and each row's name, rarity and reason."""
