"""Every public member has a whole docstring, examples whose output is real, and a place in the API reference."""

import doctest
import inspect
import re
import textwrap
from functools import cache, cached_property
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot

import glmstab as gs
from glmstab.procedure.options import Options
from glmstab.results import Frequencies
from glmstab.results.comparison import Comparison
from glmstab.results.external import ExternalValidation

PAGES = [page.read_text(encoding="utf-8") for page in (Path(__file__).parents[1] / "docs" / "api").glob("*.md")]
TOP = {name: getattr(gs, name) for name in gs.__all__}
TOP |= {each.__name__: each for each in (Comparison, ExternalValidation, Frequencies)}
PROPERTIES = (property, cached_property)


def members_of(owner):
    """The public methods and properties that a class has from glmstab, as opposed to those from Python."""
    found = {}
    for base in reversed(owner.__mro__):
        if base.__module__.startswith("glmstab."):
            found |= {name: each for name, each in vars(base).items() if not name.startswith("_")}
    return {name: each for name, each in found.items() if inspect.isroutine(each) or isinstance(each, PROPERTIES)}


def public_members():
    """Each once: what `Frequencies` shares with `Result`, for example, goes by its name in `Result`."""
    found, traits = dict(TOP), members_of(Options).values()  # which the docstring of `Procedure` itself covers
    for owner in filter(inspect.isclass, TOP.values()):
        for name, member in members_of(owner).items():
            if member not in (*found.values(), *traits):
                found[f"{owner.__name__}.{name}"] = member
    return found


PUBLIC = public_members()


def docstring(name):
    """Its own, since `inspect.getdoc` would take that of a base class."""
    return inspect.cleandoc(PUBLIC[name].__doc__ or "")


def sections(name):
    _, *parts = re.split(r"^(\w+)\n-{3,}\n", docstring(name), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(section):
    """The names in a section, each of which has a description below it."""
    return re.findall(r"^\**(\w+).*\n {4}\S", section, re.MULTILINE)


def run_examples(name, names):
    test = doctest.DocTestParser().get_doctest(docstring(name), dict(names), name, None, None)
    runner, report = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE), []
    with pd.option_context("display.width", 80, "display.max_columns", 20):  # whatever the terminal's size
        runner.run(test, out=report.append, clear_globs=False)
    if runner.failures:
        pytest.fail("".join(report), pytrace=False)
    return test.globs


@cache
def names_from(name):
    """What the examples of a class leave behind, which is all that those of its members may use."""
    return run_examples(name, {"gs": gs})


@pytest.mark.parametrize("name", PUBLIC)
def test_examples_give_what_they_show(name, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    owner, _, member = name.partition(".")
    names = names_from(owner)
    if member:
        run_examples(name, names)
    pyplot.close("all")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_is_whole(name):
    member, parts = PUBLIC[name], sections(name)
    assert re.match(r".+\.\n\n", docstring(name)), "no summary of one line"
    assert ">>> " in parts.get("Examples", ""), "no example"
    if not (inspect.isclass(member) or isinstance(member, PROPERTIES)):
        signature = inspect.signature(member)
        assert entries(parts.get("Parameters", "")) == [each for each in signature.parameters if each != "self"]
        assert bool(entries(parts.get("Returns", ""))) == (signature.return_annotation is not None)


def test_a_procedure_describes_and_shows_what_follows_from_its_options():
    parts = sections("Procedure")
    assert set(entries(parts["Attributes"] + parts["Methods"])) == set(members_of(Options))
    assert [name for name in members_of(Options) if f"procedure.{name}" not in parts["Examples"]] == []


def test_the_reference_has_every_member():
    listed = {
        ".".join(path.split(".")[-n:]) for path in re.findall(r"^::: (\S+)", "".join(PAGES), re.M) for n in (1, 2)
    }
    assert [name for name in PUBLIC if name not in listed] == []


@pytest.mark.parametrize("owner", sorted({name.partition(".")[0] for name in PUBLIC if "." in name}))
def test_a_page_sets_up_its_examples_as_the_class_does(owner):
    first = re.search(r"(^(>>>|\.\.\.) .*\n?)+", sections(owner)["Examples"], re.MULTILINE)[0]
    setup = textwrap.dedent(re.sub(r"^...", "", first, flags=re.MULTILINE)).partition("\n")[2]  # after the import
    assert any(setup in page for page in PAGES)
