"""The tables of R's words agree with the readers, the hints and the manual."""

import re
from pathlib import Path

import pytest

import glmstab as gs
from glmstab import r_words
from glmstab.cli import main
from glmstab.porting.readers import FITTERS, SEARCHES

PAGE = (Path(__file__).parents[2] / "docs" / "coming-from-r.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("function", r_words.FUNCTIONS.values(), ids=r_words.FUNCTIONS)
def test_a_function_has_a_reader_a_line_in_the_manual_and_a_hint_for_each_argument(function):
    assert function.reader in FITTERS | SEARCHES
    assert f"| `{function.name}` | {function.package} | {function.means} |" in PAGE
    assert all(map(r_words.hint_for_option, function.defaults.keys() - {"..."}))


def test_the_options_that_hints_show_are_ours():
    said = " ".join([*r_words.ARGUMENTS.values(), *r_words.OTHER_MODELS.values(), *r_words.OTHER_SEARCHES.values()])
    names = set(re.findall(r"`([a-z_]+)=", said)) - {"bw", "rule"}
    assert len(names) > 10 and names <= gs.procedure.OPTIONS.keys()


@pytest.mark.parametrize(
    ("written", "fix"),
    [
        ("y ~ x | bw=TRUE", "`fastbw, hierarchy=none`"),
        ("y ~ x | multinomial", "not supported"),
        ("y ~ x | family=multinomial", "not supported"),
        ("y ~ x | family=logistic", "Write `binomial`"),
        ("y ~ x | nvmax=8", "`max_terms=`"),
        ("y ~ x | trace=0", "Leave it out"),
        ("y ~ x | dredge", "`exhaustive, aicc`"),
        ("y ~ x | ties=breslow", "`cox(ties=breslow)`"),
        ("y ~ x | bakward", "Did you mean `backward`?"),
        ("y ~ x | aci", "Did you mean `aic`?"),
        ("y ~ x | bq", "list them all"),
        ("y ~ tan(x)", "not supported"),
        ("y ~ s(x)", "`rcs(x, 4)`"),
        ("y ~ win(x)", "Add a row-wise function"),
    ],
)
def test_a_hint_leads_to_the_fix(written, fix):
    with pytest.raises(gs.GlmstabError) as caught:
        gs.select(written, {"y": [1.0, 3, 2, 5], "x": [1, 2, 3, 4]})
    assert fix in caught.value.fix and ("Did you mean" in fix) == ("Did you mean" in caught.value.fix)


def test_the_command_prints_the_string(tmp_path, capsys):
    path = tmp_path / "a.R"
    path.write_bytes("# Größe\r\nd$a <- 1\r\none <- step(lm(y ~ a, d))\r\nstep(lm(y ~ Größe, d))\r\n".encode("cp1252"))
    assert main(["from-r", str(path), "--analysis", "one"]) == 0
    printed = capsys.readouterr()
    assert gs.parse(printed.out) == gs.parse("y ~ a | gaussian") and "line 2" in printed.err
    assert main(["from-r", str(path), "--analysis", "2", "--encoding", "cp1252"]) == 0
    assert capsys.readouterr().out.startswith("y ~ Größe |")
    for arguments, said in (
        ([path], "2 analyses"),
        ([tmp_path / "b.R"], "Cannot read"),
        ([path, "--encoding", "no"], "encoding"),
    ):
        assert main(["from-r", *map(str, arguments)]) == 1 and said in capsys.readouterr().err
