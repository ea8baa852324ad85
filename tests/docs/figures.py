"""Comparing printed numbers, each of which is known only to its last digit."""

import re
from decimal import Decimal

NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?"
FIGURE = r"(?<![\w.])-?\d+(?:\.\d+%?|%)(?!\.?\d)"
"""What prose quotes from a table: a decimal or a percentage, but no version such as 4.2.2."""


def value(number: str) -> Decimal:
    """It keeps its precision: 96% is 0.96, and 96.0% is 0.960."""
    digits = Decimal(number.replace(",", "").removesuffix("%"))
    return digits.scaleb(-2) if number.endswith("%") else digits


def _unit(number: Decimal) -> Decimal:
    return Decimal(1).scaleb(number.as_tuple().exponent)


def rounds_to(quoted: str, printed: Decimal) -> bool:
    return abs(value(quoted) - printed) <= _unit(value(quoted)) / 2


def same_output(shown: str, printed: str) -> bool:
    """Words and whole numbers must be equal. Spacing may differ, and so may a decimal's last digit, by one."""
    ours, theirs = (re.findall(rf"{NUMBER}|\S", text) for text in (shown, printed))
    return len(ours) == len(theirs) and all(map(_same_token, ours, theirs))


def _same_token(shown: str, printed: str) -> bool:
    if not all(re.fullmatch(NUMBER, token) and re.search("[.e]", token) for token in (shown, printed)):
        return shown == printed
    ours, theirs = value(shown), value(printed)
    return abs(ours - theirs) <= max(_unit(ours), _unit(theirs), abs(ours) / 10**6)
