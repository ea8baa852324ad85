"""R's algebra of terms: from the right side of a formula to its terms, in R's order."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from glmstab.errors import GlmstabError
from glmstab.language import deparse
from glmstab.language.syntax import Call, Chain, Dot, Group, Logical, Name, Node, Number, Text, Unary

MAX_TERMS = 100_000
MAX_ORDER = 20
# Most products may be repeats, so the work has a limit of its own.
MAX_PRODUCTS = 500_000

_FEWER = "Use fewer columns, or interactions of a lower order."
_OPERATORS = {"+", "-", "*", "/", ":", "^", "%in%"}

Term = frozenset[str]  # the labels of its variables
TermSet = dict[Term, None]  # ordered


@dataclass(eq=False)
class Expansion:
    """The terms of a formula. `columns` are those that `.` stands for."""

    columns: Sequence[str]
    dot_terms: TermSet | None = None  # in a term list, what `.` stands for instead
    meanings: Mapping[Term, TermSet] = field(default_factory=dict)  # and what some of its terms stand for
    variables: dict[str, Node] = field(default_factory=dict)  # by label, in order of first mention
    dotted: set[str] | None = None  # the variables that `.` brought
    offsets: dict[str, Node] = field(default_factory=dict)
    strata: dict[str, Call] = field(default_factory=dict)
    intercept: bool = True
    _products: int = 0

    def terms(self, right: Node, response: Node | None = None, order: Iterable[str] = ()) -> list[tuple[str, ...]]:
        """Each term's variables, in `order` or else that of first mention, with lower orders first."""
        own = None if response is None else self._variable(response)
        terms = [term for term in self._meant(self._expand(right, True)) if term != own]
        place = {label: number for number, label in enumerate(dict.fromkeys([*order, *self.variables]))}
        return [tuple(sorted(term, key=place.__getitem__)) for term in sorted(terms, key=len)]

    @property
    def stratum(self) -> Call | None:
        """All the `strata()` terms as one."""
        calls = list(self.strata.values())
        return (
            Call("strata", tuple(part for call in calls for part in call.arguments), span=calls[0].span)
            if calls
            else None
        )

    def _meant(self, terms: TermSet) -> TermSet:
        return {each: None for term in terms for each in self.meanings.get(term, [term])} if self.meanings else terms

    def _variable(self, node: Node) -> Term:
        while isinstance(node, Group):
            node = node.inner
        label = deparse(node)
        self.variables.setdefault(label, node)
        return frozenset([label])

    def _expand(self, node: Node, adding: bool, alone: bool = True) -> TermSet:
        match node:
            case Group(inner) | Unary("+", inner):
                return self._expand(inner, adding, alone)
            case Unary("-", operand):
                self._expand(operand, not adding, alone)
                return {}
            case Number(value) | Logical(value) if value in (0, 1):
                self.intercept = bool(value) == adding
                return {}
            case Number() | Text():
                fix = "Put arithmetic inside `I()`, and a column's name in backticks."
                raise GlmstabError(f"`{deparse(node)}` is not a term.", node.span, fix)
            case Dot() if self.dot_terms is not None:
                return dict(self.dot_terms)
            case Call("columns", ()) if self.dot_terms is not None:
                return {self._variable(Name(column, span=node.span)): None for column in self.columns}
            case Dot():
                before = set(self.variables)
                terms = {self._variable(Name(column, span=node.span)): None for column in self.columns}
                self.dotted = (self.dotted or set()) | (self.variables.keys() - before)
                return self._limited(terms, node)
            case Call("offset"):
                if not (adding and alone):
                    raise GlmstabError("An offset can only be added to the terms.", node.span, "Write `+ offset(...)`.")
                self.offsets[deparse(node)] = node
                return {}
            case Call("strata"):
                if not (adding and alone):
                    fix = "For an effect per stratum, write `strata(site) + age + age:site`."
                    raise GlmstabError("`strata()` can only be added to the terms.", node.span, fix)
                self.strata[deparse(node)] = node
                return {}
            case Chain(operands, ("^",)):
                return self._power(self._expand(operands[0], adding, False), operands[1], node)
            case Chain(operands, operators) if _OPERATORS.issuperset(operators):
                alone = alone and operators[0] in ("+", "-")
                terms = self._expand(operands[0], adding, alone)
                for operator, operand in zip(operators, operands[1:], strict=True):
                    others = self._expand(operand, adding != (operator == "-"), alone)
                    terms = self._limited(self._join(terms, operator, others, node), node)
                return terms
        return {self._variable(node): None}

    def _join(self, left: TermSet, operator: str, right: TermSet, node: Node) -> TermSet:
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            left = self._meant(left)
            for term in self._meant(right):
                left.pop(term, None)
            return left
        if not left:
            return {}  # as in R, even for `1 * a`
        if operator == ":":
            return self._crossed(left, right, node)
        if operator == "*":
            return left | right | self._crossed(left, right, node)
        if operator == "/":
            return left | self._crossed([frozenset().union(*left)], right, node)
        return self._crossed(left, [frozenset().union(*right)], node)

    def _power(self, base: TermSet, exponent: Node, node: Node) -> TermSet:
        if not (isinstance(exponent, Number) and exponent.value >= 1 and exponent.value % 1 == 0):
            fix = "Among terms `^` crosses them; a power is written `I(x^0.5)`."
            raise GlmstabError("The order after `^` must be a whole number, 1 or more.", exponent.span, fix)
        terms = base
        for _ in range(int(exponent.value) - 1):
            terms, before = self._crossed(base, terms, node), terms
            if list(terms) == list(before):
                break
        return terms

    def _crossed(self, left: Collection[Term], right: Collection[Term], node: Node) -> TermSet:
        self._products += len(left) * len(right)
        if self._products > MAX_PRODUCTS:
            complaint = f"The formula is too large: expanding it takes more than {MAX_PRODUCTS:,} products of terms."
            raise GlmstabError(complaint, node.span, _FEWER)
        terms: TermSet = {}
        for first in left:
            products = [first | second for second in right]
            if max(map(len, products), default=0) > MAX_ORDER:
                raise GlmstabError(f"A term may join at most {MAX_ORDER} variables.", node.span)
            terms.update(dict.fromkeys(products))
            self._limited(terms, node)
        return terms

    def _limited(self, terms: TermSet, node: Node) -> TermSet:
        if len(terms) > MAX_TERMS:
            raise GlmstabError(f"The formula expands to more than {MAX_TERMS:,} terms.", node.span, _FEWER)
        return terms
