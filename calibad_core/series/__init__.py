"""Judges each reading of a series by the readings before it. docs/series.md gives the method.

The model is robust exponential smoothing (Gelper, Fried & Croux 2010), after seasonal adjustment.
Read in this order:

    timeline   Dates as numbered periods, and each one's place in the calendar
    scale      Plain, root or log
    noise      The usual size of an error
    cycles     Each calendar cycle's offsets, from its earlier repeats
    peers      What most groups do together
    smoothing  The level and its slope, one period at a time
    level      The gains that forecast best, and their usual misses
    events     Errors too large to learn from: spikes, stretches and steps
    column     All of these for one column, and how they are chosen
    gaps       Periods that should have rows, and have none
    expected   Between a row's value and its residual
    model      From readings to their forecasts
    incidents  What happened to the rows, told once
"""
