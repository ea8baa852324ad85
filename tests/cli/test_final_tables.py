"""Tables on their way into a manuscript."""

import numpy as np
import pytest

import glmstab as gs
from glmstab.cli import main
from tests import datasets

CLINICS = gs.example("clinics")


def cells(text, label):
    return next(line for line in text.splitlines() if line.startswith(label)).split()[1:]


def test_a_small_coefficient_is_not_printed_as_zero(tmp_path, capsys):
    datasets.cars93().assign(Weight=lambda d: d.Weight * 100).to_csv(path := tmp_path / "cars.csv", index=False)
    text = "Price ~ Weight + Horsepower | fixed, B=5"
    assert main(["run", text, str(path), "--table", "table"]) == 0
    shown, true = cells(capsys.readouterr().out, "Weight"), gs.select(text, path).table().loc["Weight"]
    assert true.estimate < 1e-4 and list(map(float, shown[:2])) == pytest.approx([true.estimate, true.se], rel=0.05)


def test_the_command_gives_ratios(capsys):
    run = ["run", "y ~ trt | fixed, B=5", "--example", "clinics", "--exp"]
    assert main([*run, "--table", "table"]) == 0
    ratio = gs.select("y ~ trt | fixed", CLINICS).table(exp=True).estimate.iloc[1]
    assert float(cells(capsys.readouterr().out, "trt")[0]) == pytest.approx(ratio, abs=1e-3)
    assert main(run) == 1 and "--table table" in capsys.readouterr().err


def test_an_effect_between_chosen_values():
    fit = gs.select("y ~ rcs(age, 3) + trt | fixed", CLINICS)
    low, high = (fit.predict({"age": age, "trt": CLINICS.trt[0]}, "link") for age in (60, 70))
    row = fit.effects(at={"age": (60, 70)}).loc["age"]
    assert (row.low, row.high, row.estimate) == (60, 70, pytest.approx(np.ravel(high - low)[0]))


def test_a_variable_is_kept_by_its_curves_name():
    with pytest.raises(gs.GlmstabError, match=r"has it as `rcs\(age, 3\)`"):
        gs.select("y ~ rcs(age, 3) + trt | keep=age", CLINICS)


def test_a_report_is_not_written_under_another_formats_name(tmp_path):
    with pytest.raises(gs.GlmstabError, match="HTML"):
        gs.bootstrap("y ~ age | B=5", CLINICS).report(tmp_path / "paper.docx")
    assert not list(tmp_path.iterdir())
