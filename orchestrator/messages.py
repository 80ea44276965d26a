"""What `orch` tells its user: errors, notes and progress."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches

NOTE = "note: "
PROGRESS = "progress: "


class UserError(Exception):
    """A mistake that the user can mend. It is shown without a traceback, with exit status 2."""


def note(message: str) -> None:
    """Say something worth reading even when all goes well. A run repeats a step's notes on the terminal."""
    print(NOTE + message, file=sys.stderr, flush=True)


def progress(message: str) -> None:
    """Say how far a long job is. A run shows the latest such line beside the step's name."""
    print(PROGRESS + message, file=sys.stderr, flush=True)


def suggest(name: str, valid: Iterable[str]) -> str:
    """The sentence that follows a complaint about an unknown name: the nearest valid one, or the choices."""
    names = list(valid)
    if nearest := get_close_matches(name, names, n=1, cutoff=0.5):
        return f"Did you mean '{nearest[0]}'?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}."


def duration(seconds: float) -> str:
    minutes, hours = int(seconds // 60 % 60), int(seconds // 3600)
    if seconds < 60:
        return f"{seconds:.1f}s"
    return f"{hours}h{minutes:02}m" if hours else f"{minutes}m{int(seconds % 60):02}s"
