import csv
import io
import json
import stat
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import glmstab as gs
from glmstab.cli import main
from glmstab.cli.output import TABLES
from glmstab.engine.progress import Progress

PROCEDURE = "y ~ age * trt | B=40, seed=1"
RUN = ("run", PROCEDURE, "--example", "clinics")
ROOT = Path(__file__).parents[2]


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gs.example("clinics").to_csv("clinics.csv", index=False)

    def command(*arguments, status=0):
        assert main(arguments) == status
        captured = capsys.readouterr()
        assert not (status and captured.out)
        return captured.err if status else captured.out

    return command


@pytest.fixture(scope="module")
def result():
    return gs.bootstrap(PROCEDURE, gs.example("clinics"))


def test_run_prints_the_summary(command, result):
    assert command(*RUN) == command("run", PROCEDURE, "--jobs", "1", "clinics.csv") == f"{result}\n"


@pytest.mark.parametrize("table", [name for name in TABLES if name not in ("probes", "false_selections")])
def test_each_table_is_the_one_that_python_gives(command, result, table):
    expected = getattr(result if hasattr(result, table) else result.selection, table)()
    read = pd.read_csv(io.StringIO(command(*RUN, "--table", table, "--format", "csv")))
    assert read.shape == (len(expected), expected.index.nlevels + expected.shape[1])
    for name in expected.select_dtypes("number"):
        pd.testing.assert_series_equal(read[name], expected[name], check_index=False, check_dtype=False)
    assert len(json.loads(command(*RUN, "--table", table, "--format", "json"))) == len(expected)


def test_json_holds_the_run(command, result):
    run = json.loads(command(*RUN, "--format", "json"), parse_constant=pytest.fail)
    assert (run["procedure"], run["selected"]) == (str(result.procedure), list(result.selection.terms))
    assert {row["term"]: row["frequency"] for row in run["inclusion"]} == result.inclusion().frequency.to_dict()


@pytest.mark.parametrize(
    ("name", "mark"), [("a.md", "| age"), ("a.tex", r"\toprule"), ("a.HTML", "<!DOCTYPE"), ("a.txt", "\nage")]
)
def test_the_extension_chooses_the_format(command, name, mark):
    for table in ((), ("--table", "inclusion")):
        assert command(*RUN, *table, "--output", name) == ""
        assert mark in Path(name).read_text(encoding="utf-8")


def test_labels_stay_text_in_a_spreadsheet(command):
    data = gs.example("clinics")
    data.assign(clinic="=1+" + data.clinic.astype(str)).to_csv("odd.csv", index=False)
    text = command("run", f"{PROCEDURE}, cluster=clinic", "odd.csv", "--table", "influence", "--format", "csv")
    assert {row[0][:4] for row in list(csv.reader(io.StringIO(text)))[1:]} == {"'=1+"}


def test_a_failed_or_interrupted_run_leaves_the_output_as_it_was(command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("out.txt").write_text("old")
    command("run", "y ~ agee", "clinics.csv", "--output", "out.txt", status=1)
    monkeypatch.setattr(Path, "replace", interrupt)
    command(*RUN, "--output", "out.txt", status=130)
    assert Path("out.txt").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["clinics.csv", "out.txt"]


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes")
def test_the_output_keeps_its_link_and_its_mode(command, result):
    Path("private").touch(0o600)
    Path("link").symlink_to("private")
    command(*RUN, "--output", "link")
    assert (Path("private").read_text(), stat.S_IMODE(Path("private").stat().st_mode)) == (f"{result}\n", 0o600)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "y ~ age | bicc", "clinics.csv"), "^^^^\nDid you mean `bic`?"),
        (("run", "y ~ agee", "clinics.csv"), "^^^^\nDid you mean `age`?"),
        (("run", PROCEDURE, "clinic.csv"), "Did you mean `clinics.csv`?"),
        (("run", PROCEDURE, "."), "Cannot read"),
        (("run", PROCEDURE, "--example", "clinic"), "clinics"),
        ((*RUN, "clinics.csv"), "both given"),
        ((*RUN, "--sheet", "one"), "does not apply"),
        ((*RUN, "--format", "csv"), "--table"),
        ((*RUN, "--jobs", "0"), "number of workers"),
        ((*RUN, "--output", "nowhere/a.txt"), "Cannot write"),
        ((*RUN, "--output", "a.xlsx"), "writes no .xlsx"),
        (("run", PROCEDURE, "clinics.csv", "--table", "models", "--output", "clinics.csv"), "would replace the data"),
        (("check", "y ~ age | keep=trt", "clinics.csv"), "trt"),
        (("check", "age ~ trt | firth", "clinics.csv"), "not gaussian"),
    ],
)
def test_bad_input_gets_a_message(command, arguments, message):
    assert message in command(*arguments, status=1)


def test_a_stray_cell_is_refused_until_it_is_called_missing(command):
    data = gs.example("clinics").astype({"age": object})
    data.loc[3, "age"] = "n/a"
    data.to_csv("stray.csv", index=False)
    assert "n/a" in command("run", PROCEDURE, "stray.csv", status=1)
    assert "dropped" in command("run", PROCEDURE, "stray.csv", "--missing", "n/a")


def test_check_explains(command):
    assert gs.parse(PROCEDURE).explain() in command("check", PROCEDURE)
    checked = " ".join(command("check", "y ~ age * trt", "clinics.csv").split())
    assert "The family is binomial, with" in checked
    assert "age + trt + age:trt" in checked
    assert "seed=" not in checked


def test_options_lists_them(command):
    assert "max_terms" in command("options")
    assert command("options", "--format", "markdown") == (ROOT / "docs" / "reference" / "options.md").read_text()


def test_a_real_process_reads_standard_input(result):
    data = gs.example("clinics").to_csv(index=False)
    arguments = [sys.executable, "-m", "glmstab", "run", PROCEDURE]
    done = subprocess.run(arguments, input=data, capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{result}\n", "")


def test_a_header_in_another_case_gives_the_same_table(command):
    gs.example("clinics").rename(columns=str.upper).to_csv("upper.csv", index=False)
    expected = command("run", PROCEDURE, "clinics.csv", "--table", "inclusion")
    assert command("run", PROCEDURE, "upper.csv", "--table", "inclusion") == expected
    assert "Did you mean `age`?" in command("run", "y ~ Age + trt", "clinics.csv", status=1)


def test_a_table_alone_does_not_hide_dropped_rows_or_a_level_spelled_twice(command, capsys):
    data = gs.example("clinics").astype({"trt": object, "age": float})
    data.loc[0, "trt"], data.loc[1, "age"] = "Treated.", None
    data.to_csv("untidy.csv", index=False)
    assert main(["run", PROCEDURE, "untidy.csv", "--table", "inclusion"]) == 0
    said = capsys.readouterr().err
    assert "1 row dropped" in said
    assert "both 'treated' and 'Treated.'" in said


@pytest.mark.skipif(sys.platform == "win32", reason="no such names")
@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/1"])
def test_output_to_a_stream_adds_to_the_log_behind_it(tmp_path, result, stream):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as appended:
        subprocess.run([sys.executable, "-m", "glmstab", *RUN, "--output", stream], stdout=appended, cwd=ROOT)
    assert log.read_text() == f"earlier\n{result}\n"


def test_a_result_is_saved_beside_the_output(command, result):
    assert command(*RUN, "--save", "run.glmstab") == f"{result}\n"
    assert str(gs.load("run.glmstab")) == str(result)
    assert "same file" in command(*RUN, "--save", "a", "--output", "./a", status=1)
    assert "replace the data" in command("run", PROCEDURE, "clinics.csv", "--save", "clinics.csv", status=1)
    assert "Cannot write" in command(*RUN, "--save", "nowhere/run.glmstab", status=1)


@pytest.mark.filterwarnings("default::glmstab.GlmstabWarning")
def test_an_interrupted_run_saves_what_is_done(command, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "advance", interrupt)
    said = command("run", "y ~ age | B=5000, seed=1", "clinics.csv", "--jobs", "1", "--save", "run.glmstab", status=130)
    saved = gs.load("run.glmstab")
    assert saved.partial and f"The {saved.procedure.B:,} finished replicates are in run.glmstab" in said
