"""`python -m calibad_core` is the `calibad` command."""

from calibad_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
