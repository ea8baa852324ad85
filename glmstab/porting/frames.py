"""What R's functions of data frames tell of rows and columns. Each gives None for what it cannot know."""

from dataclasses import replace

from glmstab.design.expr.evaluate import FUNCTIONS as IN_FORMULAS
from glmstab.design.positions import LAST, by_place
from glmstab.language.script import EMPTY
from glmstab.language.syntax import Call, Chain, Name, Node, Number, Unary, functions_in, rewritten, walk
from glmstab.porting.formulas import ALL_COLUMNS, enclosed, literal, plus, total, updated, without_offsets
from glmstab.porting.values import (
    NULL,
    Column,
    Fit,
    Given,
    Listed,
    Opaque,
    Picked,
    Places,
    RFormula,
    Size,
    Value,
    Vector,
    derived,
    frame_of,
    latest,
    place_of,
)
from glmstab.porting.vectors import Function

_LARGEST_COLUMN = 200  # in nodes; the script's variables can double an expression with each line
_CHANGE_ON_READING = (
    "colClasses",
    "col_types",
    "na.strings",
    "na",
    "nrows",
    "n_max",
    "row.names",
    "col.names",
    "select",
)
_WITH_INTERCEPT, _WITHOUT_INTERCEPT = Name("a design matrix"), Name("a design matrix less its intercept")


def changed(frame: Opaque, node: Node, rows: bool = False, heading: bool = False) -> Opaque:
    """A frame with other cells, and perhaps other `rows` or another `heading`."""
    token = hash((frame.rows, node)) if rows else frame.rows  # so that `d[train, ]` has the same rows each time
    frame = replace(frame, prepared=latest(frame.prepared, place_of(node)), rows=token)
    return replace(frame.as_it_stands(), heading=object(), last=None) if heading else frame


def terms_of(picked: Picked) -> Node:
    """Those that stand for the columns, in a formula on the frame that they were first picked from."""
    names = map(Name, picked.names)
    among = by_place(picked.places) if picked.places else picked.frame.columns or ALL_COLUMNS
    return total(names) if picked.only else plus(among, names, "-")


def as_named(frame: Opaque, written: Node) -> Opaque:
    """The user passes a variable's frame as it stands. Columns that were kept by name are in it either way."""
    by_name = frame.columns is not None and "columns" not in functions_in(frame.columns)
    return frame.as_it_stands() if isinstance(written, Name) and frame.source and not by_name else frame


def with_columns(picked: Picked, node: Call) -> Opaque:
    picked = replace(picked, frame=as_named(picked.frame, node.arguments[0].value))
    frame, last = picked.frame, picked.names[-1] if picked.only and picked.names else None
    found = {"columns": terms_of(picked), "source": frame.source or frame, "picked": frame.picked or place_of(node)}
    return replace(frame, heading=object(), last=last, **found)  # type: ignore[arg-type]


def _places(index: Value) -> Node | None:
    if isinstance(index, Vector) and index.items and all(isinstance(item, float) for item in index.items):
        numbers = [float(item) for item in index.items]
        if numbers[1:] and numbers[0] > 0 and numbers == [numbers[0] + step for step in range(len(numbers))]:
            return Chain((Number(numbers[0]), Number(numbers[-1])), (":",))
        if max(numbers) < 0:
            return Unary("-", enclosed(_places(Vector(tuple(-number for number in numbers))) or Number(0)))
        return literal(index)
    return index.node if isinstance(index, Places) else None


def _one_place(places: Node) -> bool:
    return places == LAST or isinstance(places, Number)


def indexed(subject: Value, call: Call, given: list[Given]) -> Value | None:
    """`subject[...]`, or `subject[[...]]`."""
    given = [each for each in given if each.name != "drop"]
    if isinstance(subject, Picked) and len(given) == 1 and not (subject.names or subject.places):
        if isinstance(mask := given[0].value, Picked):
            return replace(mask, frame=subject.frame)
        return replace(subject, frame=subject.frame.as_it_stands(), places=at) if (at := _places(mask)) else None
    if isinstance(subject, Column):
        if len(given) == 1 and subject.frame:
            return replace(subject, frame=changed(subject.frame, call, rows=True))
        subject = as_frame(subject, call)
    if not isinstance(subject, Opaque) or len(given) not in (1, 2):
        return None
    frame, index, alone = subject, given[-1].value, call.function == "[[" or len(given) == 2
    if given[1:] and given[0].node != EMPTY:
        frame = changed(frame, call, rows=True)
    if given[-1].node == EMPTY:
        return frame
    but_intercept = isinstance(index, Picked) and not index.only and index.names == ("(Intercept)",)
    if frame.node == _WITH_INTERCEPT and (but_intercept or index == Vector((-1.0,))):
        return replace(frame, node=_WITHOUT_INTERCEPT)
    if isinstance(index, Vector) and (names := index.texts):
        return (
            Column(Name(names[0]), frame) if alone and not names[1:] else with_columns(Picked(frame, names, True), call)
        )
    if isinstance(index, Picked) and (index.places is None or index.frame.heading == frame.heading):
        return with_columns(replace(index, frame=frame.as_it_stands() if index.places else frame), call)
    if (places := _places(index)) and not is_design_matrix(frame):
        frame = frame.as_it_stands()
        if alone and _one_place(places):
            return Column(replace(by_place(places), span=call.span), frame)
        return with_columns(Picked(frame, places=places), call)
    return changed(frame, call, rows=len(given) == 1, heading=True)


def as_frame(element: Column, node: Node) -> Opaque:
    """What looked like a column may be a frame or a matrix in a list."""
    token = (element.frame and element.frame.heading, element.node)
    return Opaque(node, prepared=element.frame.prepared if element.frame else (), rows=token, heading=token)


def is_design_matrix(frame: Opaque) -> bool:
    return frame.node in (_WITH_INTERCEPT, _WITHOUT_INTERCEPT)


def design_matrix_of(fit: Fit, intercept: bool = True) -> Opaque:
    node = _WITH_INTERCEPT if intercept else _WITHOUT_INTERCEPT
    return replace(fit.data or Opaque(node), node=node, columns=without_offsets(fit.right))


def operated(node: Node, operands: list[Given]) -> Value | None:
    """An operator or a function, on a frame's names or its columns."""
    match node, [each.value for each in operands]:
        case Unary("!" | "-"), [Picked() as picked]:
            return None if picked.places else replace(picked, only=not picked.only)
        case Chain(_, ("%in%" | "==" | "!=" as sign,)), [Picked(frame, (), False, None), Vector() as names] if (
            names.texts
        ):
            return Picked(frame, names.texts, only=sign != "!=")
        case Chain(_, ("&",)), [Picked(frame, names, False, None), Picked(_, others, False, None)]:
            return Picked(frame, names + others)
    if any(isinstance(each.value, Places) for each in operands) and getattr(node, "function", "c") == "c":
        parts = {id(each.node): _places(each.value) for each in operands}
        places = rewritten(node, lambda part: (found := parts.get(id(part))) and enclosed(found))
        return Places(places) if all(parts.values()) and sum(1 for _ in walk(places)) <= _LARGEST_COLUMN else None
    frames = [each.value.frame for each in operands if isinstance(each.value, Column)]
    survival = isinstance(node, Call) and node.function == "Surv"
    if not (frames or survival) or (isinstance(node, Call) and node.function not in IN_FORMULAS):
        return None
    known, size = {}, 1
    for each in operands:
        if isinstance(each.value, Column):
            known[id(each.node)] = each.value.node if isinstance(node, Call) else enclosed(each.value.node)
            size += each.value.size
        elif isinstance(each.value, Vector) and each.value.items:
            known[id(each.node)], size = literal(each.value), size + len(each.value.items)
        elif not survival:  # which may name columns that are attached
            return None
    expression = rewritten(node, lambda part: known.get(id(part)))
    return Column(expression, next(filter(None, frames), None), size) if size <= _LARGEST_COLUMN else None


def _first_frame(given: list[Given]) -> Opaque | None:
    return given[0].value if given and isinstance(given[0].value, Opaque) else None


def _names(call: Call, given: list[Given]) -> Value | None:
    return Picked(frame) if (frame := _first_frame(given)) else None


def _size(call: Call, given: list[Given]) -> Value | None:
    """`length` counts rows only for a column."""
    value = given[0].value if given else NULL
    if isinstance(value, Fit) and call.function == "nobs":
        return Size(value)
    if isinstance(value, Listed):
        return value.items.get("rows")
    if isinstance(value, Vector) and call.function == "length":
        return Vector((float(len(value.items)),))
    frame = frame_of(value) if isinstance(value, Column if call.function == "length" else Opaque) else None
    return Size(frame.rows) if frame else None


def _bare_names(node: Node, value: Value | None = None) -> tuple[tuple[str, ...], bool] | None:
    """The columns in an argument of `select`, and whether they stay."""
    match node:
        case Unary("-" | "!", inner):
            return (found[0], not found[1]) if (found := _bare_names(inner)) else None
        case _ if isinstance(value, Vector) and value.texts:
            return value.texts, True
        case Name(name):
            return (name,), True
        case Call("c", arguments) if arguments:
            return _merged([_bare_names(each.value) for each in arguments])
    text = getattr(node, "value", None)
    return ((text,), True) if isinstance(text, str) else None


def _merged(parts: list[tuple[tuple[str, ...], bool] | None]) -> tuple[tuple[str, ...], bool] | None:
    known = [part for part in parts if part]
    if not known or len(known) < len(parts) or len({stay for _, stay in known}) > 1:
        return None
    return tuple(name for names, _ in known for name in names), known[0][1]


def _selected(call: Call, given: list[Given]) -> Value | None:
    if not (frame := _first_frame(given)):
        return None
    picks = given[1:]
    if call.function == "subset":
        picks = [each for each in picks if each.name == "select"]
        frame = changed(frame, call, rows=True) if len(picks) < len(given) - 1 else frame
        if not picks:
            return frame
    found = _merged([None if each.name not in (None, "select") else _bare_names(*each[1:]) for each in picks])
    return with_columns(Picked(frame, *found), call) if found else changed(frame, call, heading=True)


def _pulled(call: Call, given: list[Given]) -> Value | None:
    frame, found = _first_frame(given), _bare_names(*given[1][1:]) if len(given) == 2 else None
    return Column(Name(found[0][0]), frame) if frame and found and found[1] else None


def _joined(call: Call, given: list[Given]) -> Value | None:
    """`cbind` and `data.frame`, of whose result the last column's name matters."""
    given = [each for each in given if each.name not in ("stringsAsFactors", "check.names")]
    if len(given) == 1 and given[0].name is None:
        return _first_frame(given)
    if not given:
        return None
    frame, columns = derived(call, [each.value for each in given]), [each.value for each in given]
    if (name := given[-1].name) is None and isinstance(given[-1].node, Name) and isinstance(columns[-1], Column):
        name = given[-1].node.name
    plain = all(isinstance(each, Column) and isinstance(each.node, Name) for each in columns)
    if (
        plain
        and len({each.frame and each.frame.heading for each in columns}) == 1
        and not any(each.name for each in given)
    ):
        return with_columns(Picked(columns[0].frame or frame, tuple(each.node.name for each in columns), True), call)
    return replace(frame, last=name)


def _design_matrix(call: Call, given: list[Given]) -> Value | None:
    formula = given[0].value if given else None
    if isinstance(formula, Fit) and len(given) == 1:
        return design_matrix_of(formula)
    if not isinstance(formula, RFormula) or len(given) > 2:
        return Opaque(_WITH_INTERCEPT, prepared=place_of(call))  # so that `[, -1]` is not taken for a column's place
    frame = as_named(data, given[1].node) if (data := _first_frame(given[1:])) else Opaque(call)
    columns = updated(frame.columns or ALL_COLUMNS, formula.right)
    if isinstance(formula.response, Name) and formula.right != columns:
        columns = plus(columns, [formula.response], "-")
    return replace(frame, node=_WITH_INTERCEPT, columns=without_offsets(columns), heading=object(), last=None)


def _per_row(call: Call, given: list[Given]) -> Value | None:
    """Such as a fit's residuals, whose length scripts take for its number of rows."""
    return Listed({"rows": Size(fit)}) if isinstance(fit := given[0].value, Fit) and fit.family != "cox" else None


def _width(call: Call, given: list[Given]) -> Value | None:
    return Places(LAST) if _first_frame(given) else None


def _dimensions(call: Call, given: list[Given]) -> Value | None:
    return Listed({"1": Size(frame.rows), "2": Places(LAST)}) if (frame := _first_frame(given)) else None


def _same(call: Call, given: list[Given]) -> Value | None:
    return given[0].value if given else None


def _fewer_rows(call: Call, given: list[Given]) -> Value | None:
    return changed(frame, call, rows=True) if (frame := _first_frame(given)) else None


def _more_columns(call: Call, given: list[Given]) -> Value | None:
    return changed(frame, call, heading=True) if (frame := _first_frame(given)) else None


def _as_codes(call: Call, given: list[Given]) -> Value | None:
    """It turns factors into their codes."""
    return changed(frame, call) if (frame := _first_frame(given)) else None


def _loaded(call: Call, given: list[Given]) -> Value:
    """Some of a reader's arguments change the data, and do not only describe the file."""
    changes = any(each.name in _CHANGE_ON_READING for each in given)
    return Opaque(call, prepared=place_of(call) if changes else ())


def _simulated(call: Call, given: list[Given]) -> Value:
    """A matrix that comes from no frame is its own data."""
    return Opaque(call, prepared=place_of(call), columns=ALL_COLUMNS)


_LOADERS = "read.csv read.csv2 read.table read.delim read_csv read_csv2 read_tsv read_delim read_excel read.xlsx fread"
_BY_NAMES: dict[str, Function] = {
    f"{_LOADERS} readRDS read_rds read.dta read_dta read.spss read_sav read_sas import": _loaded,
    "names colnames": _names,
    "nrow NROW length nobs": _size,
    "resid residuals fitted model.frame": _per_row,
    "ncol NCOL": _width,
    "dim": _dimensions,
    "select subset": _selected,
    "pull": _pulled,
    "cbind data.frame tibble bind_cols cbind.data.frame": _joined,
    "model.matrix sparse.model.matrix": _design_matrix,
    "as.matrix as.data.frame as_tibble as.data.table as.vector unlist which all_of one_of": _same,
    "na.omit drop_na filter slice head sample_n sample_frac": _fewer_rows,
    "mutate transform rename": _more_columns,
    "data.matrix": _as_codes,
    "matrix mvrnorm rmvnorm": _simulated,
}
FUNCTIONS = {name: function for names, function in _BY_NAMES.items() for name in names.split()}
