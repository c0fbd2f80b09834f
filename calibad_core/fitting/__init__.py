"""From a table's rows to a scorer, in the order that `CalibratedAnomalyDetector.fit` goes.

groundwork   What no loss, cap or smoothing changes: the scaling, folds, samples and guides.
sample       The rows that one model is fitted to.
guide        The smooth first guess at the density, made of Gaussian `mixtures`.
tuning       Chooses the bandwidth and γ on held-out rows, around a scale from `spacing`.
model        Solves a `recipe` for one bandwidth and γ, on all the rows and without each fold.
scoring      Turns the densities into scores that order every point.

``X`` holds rows in the data's units and ``Z`` standardised ones, each of shape (rows, columns).
"""
