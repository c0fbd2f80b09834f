"""Why a row is unusual: it is `rare` beside what is `usual`, or far from what was `expected`."""
