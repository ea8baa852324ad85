import copy
import pickle

import pytest

from glmstab.errors import GlmstabError
from glmstab.language import MAX_DEPTH, MAX_LENGTH, deparse, parse_expression, parse_text
from glmstab.language.syntax import Call, Chain, Group, Name, Unary, walk
from glmstab.procedure import parse
from tests.oracle.rscript import recorded


def prefix(node):
    match node:
        case Group(inner):
            return f"{{( {prefix(inner)}}}"
        case Unary(operator, operand):
            return f"{{{operator} {prefix(operand)}}}"
        case Call(function, arguments):
            return "{" + " ".join([function, *(prefix(argument.value) for argument in arguments)]) + "}"
        case Chain(operands, operators):
            tree = prefix(operands[0])
            for operator, operand in zip(operators, operands[1:], strict=True):
                tree = f"{{{operator} {tree} {prefix(operand)}}}"
            return tree
    return deparse(node)


@pytest.mark.parametrize(("text", "r"), recorded("deparse").items())
def test_expressions_parse_and_print_as_in_r(text, r):
    node = parse_expression(text)
    assert {"label": f"f({deparse(node)})", "tree": prefix(node)} == r
    assert parse_expression(deparse(node, exact=True)) == node


@pytest.mark.parametrize(
    ("text", "formula", "options"),
    [
        ("y~x", "y ~ x", []),
        ("y ~ x |", "y ~ x", []),
        ("y ~ . | bic,", "y ~ .", ["bic"]),
        ("y ~ I(a | b) | bic", "y ~ I(a | b)", ["bic"]),
        ("y ~ (a | b)", "y ~ (a | b)", []),
        ("`a|b` ~ I(g == '|,#') | event='a, b'", '`a|b` ~ I(g == "|,#")', ['event = "a, b"']),
        ("y ~ a + # age\n b | # how\r\n bic, # why, | \n B=5 # end", "y ~ a + b", ["bic", "B = 5"]),
        ("y > 2 ~ -1 + x", "y > 2 ~ -1 + x", []),
        ("s/f ~ class + log(log)", "s/f ~ class + log(log)", []),
        (
            "y ~ x | lasso(lambda=1se), candidates=[a+b,1,]",
            "y ~ x",
            ["lasso(lambda = `1se`)", "candidates = [a + b, 1]"],
        ),
        ("größe ~ 年齢 + उम्र + a\u0302ge", "größe ~ 年齢 + उम्र + a\u0302ge", []),
        ("y\xa0~\tx", "y ~ x", []),
    ],
)
def test_a_string_splits_into_formula_and_options(text, formula, options):
    parsed, given = parse_text(text)
    assert (deparse(parsed), [deparse(option) for option in given]) == (formula, options)


def test_each_node_knows_where_it_was_written():
    text = "y ~ -log( `a b` )*(c)"
    written = [text[node.span.start : node.span.end] for node in walk(parse_text(text)[0])]
    assert written == [text, "y", "-log( `a b` )*(c)", "-log( `a b` )", "log( `a b` )", "`a b`", "`a b`", "(c)", "c"]


def test_a_long_sum_is_flat():
    names = [f"ENSG{number:011}" for number in range(20_000)]
    assert parse("y ~ " + " + ".join(names)).formula.right.operands == tuple(map(Name, names))


@pytest.mark.parametrize("opening", ["(", "f(", "-", "!", "x^", "f(a = b | c & d < e + f * g %% h:"])
@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 20_000])
def test_deep_nesting_is_refused(opening, depth):
    with pytest.raises(GlmstabError, match="nested more than 100 deep"):
        parse("y ~ " + opening * depth + "x" + ")" * depth * ("(" in opening))


@pytest.mark.parametrize(("opening", "depth"), [("(", MAX_DEPTH), ("f(1, b = ", MAX_DEPTH // 2), ("x^", MAX_DEPTH)])
def test_the_deepest_procedure_can_be_printed_compared_and_sent_to_workers(opening, depth):
    procedure = parse("y ~ " + opening * depth + "x" + ")" * depth * ("(" in opening))
    assert {pickle.loads(pickle.dumps(procedure)), copy.copy(procedure), parse(str(procedure))} == {procedure}


def test_a_string_past_the_limit_is_refused():
    with pytest.raises(GlmstabError, match="the limit is 1,000,000"):
        parse("y ~ x" + " " * MAX_LENGTH)
