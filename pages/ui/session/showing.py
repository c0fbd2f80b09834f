"""How far "Watch it work" has got."""

from dataclasses import dataclass

from calibad_core.checks.watch import Watch

#: Seconds between arrivals. The first are slow enough to follow, and so are those slipped in.
SLOWEST, FASTEST, QUICKENING = 0.6, 0.04, 0.9
#: A short stream is spun out to about this many seconds, to leave time to step in.
SHORTEST_SHOW = 30


@dataclass
class Showing:
    """``stream`` began as ``start``. ``slipping`` anomalies are still to arrive."""

    start: Watch
    stream: Watch
    is_playing: bool = False
    slipping: int = 0

    def step(self) -> None:
        if self.slipping:
            self.stream, self.slipping = self.stream.with_anomalies(), self.slipping - 1
        else:
            self.stream = self.stream.advanced()
        if not self.stream.remaining:
            self.is_playing = False

    @property
    def beat(self) -> float | None:
        """Seconds until the next arrival, if one is due."""
        if self.slipping:
            return SLOWEST / 2
        if not self.is_playing:
            return None
        fastest = min(max(FASTEST, SHORTEST_SHOW / self.start.remaining), SLOWEST)
        return max(SLOWEST * QUICKENING ** len(self.stream.rows), fastest)
