"""Judges a value for its x, its time or its group. docs/context.md gives the method.

A context is a change of coordinates, r = (y − expected) / spread, in front of any detector.
Read in this order:

    features          Splines, and what each penalises
    regression        Penalised least squares, with the penalties chosen on held-out rows
    holding_out       The folds
    curve             One column's expected value and spread, by robust regression
    model             The curves of all the columns and groups
    residuals         A reference's rows, each measured by a model that never saw it
    series_residuals  The same for dates, whose model is in `calibad_core.series`
    outward           A detector's score, made to fall with the distance from the expected
    detector          The scikit-learn estimator
    verdict           Which residuals stand apart
"""
