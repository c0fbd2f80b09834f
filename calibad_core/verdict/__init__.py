"""Does anything stand apart? See docs/verdict.md for the method and its limits.

A table's own p-values are ranks, so some rows always have small ones. The verdict asks instead
whether the farthest rows continue the tail of the others. Read the modules in this order:

tail    The one test: is the gap under the farthest rows too wide?
bulk    The main body of the rows, and each row's distance from it.
looks   The measures of "far" that are put to that test.
rules   Rows that are named by a plain rule, where there is no tail to test.
judge   All of these together: `stand_apart`.
groups  Which of the named rows lie together.

`own_ranking` holds those groups out of a table's own ranking.
"""

from calibad_core.verdict.groups import groups_among, groups_apart
from calibad_core.verdict.judge import GRADES, Verdict, stand_apart

__all__ = ["GRADES", "Verdict", "groups_among", "groups_apart", "stand_apart"]
