"""What calibad raises and warns with. Each message names the cause and the remedy."""


class CalibadError(ValueError):
    """Input or settings that cannot work. The message is one line, fit to show to a person.

    ``settings`` names those that would mend it, so that a command can offer its own flags.
    """

    def __init__(self, *message: object, settings: tuple[str, ...] = ()) -> None:
        super().__init__(*message)
        self.settings = settings


class CalibadWarning(UserWarning):
    """A result was produced, but the person should know something about it."""
