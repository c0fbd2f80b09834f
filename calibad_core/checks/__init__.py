"""Does a result hold up? Its `promise`, which one can `watch`; its `labels`; its `fit_score`."""
