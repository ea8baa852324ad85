"""The list of options, as help text and as a page of the docs."""

import textwrap
from collections.abc import Iterator

from glmstab.procedure.declaration import Form, Forms, Option, declared
from glmstab.procedure.kinds import Either, Kind
from glmstab.procedure.procedure import OPTIONS


def options_help() -> str:
    """Every option with its values, default and arguments, for a terminal or a docstring."""
    lines = []
    for option in OPTIONS.values():
        lines += [f"{option.name}, as in {option.example}", _described("", option, 4)]
        for form in _forms(option.kind):
            lines += [_described(f"{form.name}({each.example}): ", each, 8) for each in declared(form).values()]
    return "\n".join(lines)


def options_page() -> str:
    """docs/reference/options.md."""
    forms = dict.fromkeys(form for option in OPTIONS.values() for form in _forms(option.kind))
    header = ["| Example | Meaning | Values | Default |", "|---|---|---|---|"]
    return "\n".join(
        [
            "<!-- Generated: python -m glmstab options --format markdown > docs/reference/options.md -->",
            "# Options",
            "",
            "This table lists every option. [The procedure string](language.md) says how options are written, and",
            "which cannot go together.",
            "",
            f"| Option {header[0]}",
            f"|---{header[1]}",
            *(f"| `{option.name}` {_row(option.example, option)}" for option in OPTIONS.values()),
            "",
            "## Arguments",
            "",
            "Some options take settings of their own, in brackets.",
            "",
            *header,
            *(_row(f"{form.name}({each.example})", each) for form in forms for each in declared(form).values()),
        ]
    )


def _forms(kind: Kind) -> Iterator[type[Form]]:
    for part in kind.kinds if isinstance(kind, Either) else (kind,):
        if isinstance(part, Forms):
            yield from (form for form in part.forms if not isinstance(form, str))


def _default(option: Option) -> str:
    return option.unset if option.default is None else f"`{option.kind.show(option.default)}`"


def _row(example: str, option: Option) -> str:
    return f"| `{example}` | {option.help} | {option.kind.expects} | {_default(option)} |"


def _described(title: str, option: Option, indent: int) -> str:
    text = f"{title}{option.help} Takes {option.kind.expects}. Default: {_default(option)}.".replace("`", "")
    return textwrap.fill(text, 76, initial_indent=" " * indent, subsequent_indent=" " * (indent + 2 * bool(title)))
