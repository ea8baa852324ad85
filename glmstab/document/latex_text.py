"""Plain text as LaTeX that any engine compiles, and about how wide it prints."""

import re
import unicodedata

from glmstab.document.blocks import one_line

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi _ pi rho varsigma sigma tau upsilon "
    "varphi chi psi omega"
)
# pdfLaTeX has these only in mathematics.
_MATHEMATICS = (
    {chr(code): rf"\{name}" for code, name in enumerate(_GREEK.split(), 0x3B1) if name != "_"}
    | {
        unicodedata.lookup(f"GREEK CAPITAL LETTER {name.replace('Lambda', 'Lamda')}"): rf"\{name}"
        for name in ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega")
    }
    | {"≥": r"\geq", "≤": r"\leq", "⩾": r"\geq", "⩽": r"\leq", "≧": r"\geq", "≦": r"\leq", "≠": r"\neq"}
    | {
        "≈": r"\approx",
        "∞": r"\infty",
        "√": r"\surd",
        "∆": r"\Delta",
        "∑": r"\Sigma",
        "∈": r"\in",
        "↔": r"\leftrightarrow",
    }
    | {"\N{MINUS SIGN}": "-", "\N{PRIME}": "'", "\N{TILDE OPERATOR}": r"\sim"}
    | {raised: f"^{{{plain}}}" for raised, plain in zip("⁰⁴⁵⁶⁷⁸⁹⁺⁻ⁿ", "0456789+-n", strict=True)}
    | {lowered: f"_{{{plain}}}" for lowered, plain in zip("₀₁₂₃₄₅₆₇₈₉₊₋", "0123456789+-", strict=True)}
)
# pdfLaTeX has these only in a font encoding that is not its default.
_NEED_T1 = "«»ÐÞðþĄąĐđĘęĮįŊŋŲųǪǫ\u02db\u201a„\u2039\u203a"

# Brackets and stars are braced because `\item` and `\\` would read them as arguments.
_ESCAPES = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
    }
    | {char: rf"\ensuremath{{{code}}}" for char, code in _MATHEMATICS.items()}
    | {char: rf"\ifdefined\Umathchar {char}\else{{\fontencoding{{T1}}\selectfont {char}}}\fi{{}}" for char in _NEED_T1}
)

# XeLaTeX and LuaLaTeX take any character. pdfLaTeX stops at one that no package has set up, so it gets the code point.
_RARE = r"\glmstabchar"
_DEFINITION = (
    rf"\providecommand{{{_RARE}}}[2]{{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else{[U+#2]}\fi\fi}"
)
_LAST_COMMON = "\xff"
_LONGEST_WORD = 40  # in running text, in the widths of a digit


def preamble(body: str) -> str:
    """What must come before some escaped text."""
    return f"{_DEFINITION}%\n" if f"{_RARE}{{" in body else ""


def escape(text: str, room: float = _LONGEST_WORD) -> str:
    """A word that is wider than `room` may be broken anywhere."""
    words = (
        (r"\allowbreak{}" if width(word) > room else "").join(map(_character, word)) for word in _plain(text).split(" ")
    )
    escaped = re.sub("-(?=-)", "-{}", " ".join(words))
    return escaped.replace(r" \textasciitilde{} ", r" $\sim$ ")  # a formula's tilde


def width(text: str) -> float:
    """In the widths of a digit in Computer Modern, and if anything too much."""
    return sum(map(_width, _plain(text)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", one_line(text))


def _character(char: str) -> str:
    return _ESCAPES.get(char) or (char if char <= _LAST_COMMON else f"{_RARE}{{{char}}}{{{ord(char):04X}}}")


def _width(char: str) -> float:
    if char.isdigit() and char.isascii():
        return 1
    if char in " .,:;!()[]|ijlftr":
        return 0.8
    if char.isascii() and char.islower() and char not in "mw":
        return 1.12
    if char > _LAST_COMMON and char not in _ESCAPES and not unicodedata.name(char, "").startswith("LATIN"):
        return 11  # as a code point
    return 1.7 if char.isascii() and char not in "MW" else 2.1
