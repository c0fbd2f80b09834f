"""Why rows are equal. There are three reasons, and each needs its own care.

Rounding  Separate measurements were written with few digits. Each is evidence, and new rows will
          tie with them too.
Copies    One record was stored more than once. A copy is no new evidence: in another fold it would
          vouch for its original, and new rows would then look odd beside both.
A pile    One value is far commoner than any other, as zero is in daily rainfall.
"""

from calibad_core.ties.equal_rows import number_rows
from calibad_core.ties.profile import Pile, Ties

__all__ = ["Pile", "Ties", "number_rows"]
