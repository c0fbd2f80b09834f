"""What calibad raises and warns with. Each message names the cause and the remedy."""


class CalibadError(ValueError):
    """Input or settings that cannot work. The message is one line, fit to show to a person."""


class CalibadWarning(UserWarning):
    """A result was produced, but the person should know something about it."""
