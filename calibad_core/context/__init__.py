"""Judges a value for its x, its time or its group. docs/context.md gives the method.

A context is a change of coordinates, r = (y − expected) / spread, in front of any detector.
Read in this order:

    features     Splines and cycles, and what each penalises
    regression   Penalised least squares, with the penalties chosen on held-out rows
    holding_out  The folds: random rows, or blocks of time
    curve        One column's expected value and spread, by robust regression
    swell        How a series' noise grows with its expected value
    forecast     How a trend goes on beyond the reference's dates
    model        The curves of all the columns and groups
    residuals    A reference's rows, each measured by a model that never saw it
    outward      A detector's score, made to fall with the distance from the expected
    detector     The scikit-learn estimator
    episodes     Readings close in time, as one event
    verdict      Which residuals stand apart
"""
