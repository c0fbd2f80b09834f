"""One clock for a column whose times have offsets from UTC. All are in days, since 1970 or ahead.

An offset that changes as some place's does, for summer time, is still one clock. Any other change
is a change of zone, and the times after it are converted.
"""

from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd

from calibad_core.common.arrays import Array
from calibad_core.common.text import counted, quoted
from calibad_core.data.reader.conventions import Convention, Offsets
from calibad_core.data.reader.dates import in_days
from calibad_core.data.reader.numbers import Numbers

_MINUTES_A_DAY = 1440
#: An offset that holds is checked again after so many days.
_CHECKED_EVERY = 30
#: These move to UTC for a season, so they would explain an export that was switched to UTC.
_MISLEADING = {"Africa/Casablanca", "Africa/El_Aaiun", "Antarctica/Troll"}


def in_one_zone(
    local: Numbers, ahead: Array, own: tzinfo | None, usual: Convention, name: str, lines: Array
) -> Numbers:
    """Instants, and their times in the reference's zone, or else in the one that they began in."""
    utc, zone = local.values - np.nan_to_num(ahead), usual.zone
    if zone is None and (usual.offsets or own is None):
        zone = _zone_before_a_change(usual.offsets + offsets_of(utc, ahead))
    if zone is None:
        return replace(local, values=utc, clock=local.values, zone=own or _latest_zone(utc, ahead))
    wanted = _ahead_in(zone, utc)
    is_moved, shown = abs(wanted - ahead) > 1e-6, usual.zone or _latest_zone(utc, wanted)
    clock = in_days(((utc + wanted) * _MINUTES_A_DAY * 60).round(5))
    whose = "the reference's zone" if usual.zone or usual.offsets else "the earlier rows' zone"
    remark = (
        f"In column {quoted(name)}, {counted(int(is_moved.sum()), 'time')} had to be converted to "
        f"{whose}, {shown} (first on line {lines[is_moved.argmax()]:,})."
    )
    clock, remarks = np.where(is_moved, clock, local.values), (remark,) if is_moved.any() else ()
    return replace(local, values=utc, clock=clock, zone=shown, remarks=remarks)


def offsets_of(utc: Array, ahead: Array) -> Offsets:
    """On both sides of each change, and now and then in between."""
    known = np.flatnonzero(np.isfinite(utc + ahead))
    known = known[np.argsort(utc[known], kind="stable")]
    days, minutes = utc[known], (ahead[known] * _MINUTES_A_DAY).round().astype(int)
    stretches = np.c_[minutes, days // _CHECKED_EVERY]
    is_edge = np.diff(stretches, axis=0, prepend=np.inf, append=np.inf).any(axis=1)
    telling = is_edge[:-1] | is_edge[1:]
    return tuple(zip(days[telling].tolist(), minutes[telling].tolist(), strict=True))


def _zone_before_a_change(offsets: Offsets) -> tzinfo | None:
    """The zone that the first offsets follow for longest, unless it explains them all."""
    if len({minutes for _, minutes in offsets}) < 2:
        return None
    zones = [timezone(timedelta(minutes=offsets[0][1])), *_places()]
    for days, minutes in offsets:
        moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(days)
        offset = timedelta(minutes=minutes)
        if not (fitting := [x for x in zones if moment.astimezone(x).utcoffset() == offset]):
            return zones[0]
        zones = fitting
    return None


def _ahead_in(zone: tzinfo, utc: Array) -> Array:
    instants = pd.to_datetime((utc * _MINUTES_A_DAY * 60).round(), unit="s")
    clock = instants.tz_localize(UTC).tz_convert(zone).tz_localize(None)
    return np.asarray((clock - instants) / pd.Timedelta(days=1))


def _latest_zone(utc: Array, ahead: Array) -> tzinfo:
    """Text has only offsets, which change with the seasons. The latest stands for its zone."""
    latest = np.nan_to_num(ahead)[np.nan_to_num(utc + 0 * ahead, nan=-np.inf).argmax()]
    return timezone(timedelta(minutes=round(latest * _MINUTES_A_DAY)))


@cache
def _places() -> list[tzinfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones() - _MISLEADING)]
