"""Counts and lists in words."""

from collections.abc import Sequence

_LONGEST = 320


def counted(count: int | float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 4) -> str:
    """`a, b, c`; past `most`, a count of the rest."""
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def joined(items: Sequence[str], most: int = 100) -> str:
    """`a, b and c`, for a sentence."""
    return (
        listed(items, most) if len(items) > most else " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
    )


def abridged(text: str, longest: int = _LONGEST) -> str:
    """Text with its middle cut out, if it is as long as a formula that spells out hundreds of terms."""
    if len(text) <= longest:
        return text
    start, end = text[: longest // 2].rsplit(" ", 1)[0], text[-longest // 2 :].split(" ", 1)[-1]
    return f"{start} ... ({len(text) - len(start) - len(end):,} characters) ... {end}"
