"""What a released version stored opens whole. `record.py` made these files."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest

import glmstab as gs
from tests.storage import cases

pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle estimator", "ignore::FutureWarning:sklearn")
ARCHIVES = {path.stem: zipfile.ZipFile(path) for path in Path(__file__).with_name("stored").glob("*.zip")}
STORED = [(version, name) for version in sorted(ARCHIVES) for name in ARCHIVES[version].namelist() if "." not in name]


@pytest.fixture
def opened(tmp_path):
    def load(version, name):
        (tmp_path / "stored").write_bytes(ARCHIVES[version].read(name))
        return gs.load(tmp_path / "stored")

    return load


@pytest.mark.parametrize(("version", "name"), STORED)
def test_it_opens_with_its_own_figures(version, name, opened):
    result, expected = opened(version, name), json.loads(ARCHIVES[version].read(f"{name}.json"))
    for each in (result, pickle.loads(pickle.dumps(result))):
        found = cases.figures(each)
        assert found.keys() == expected.keys()
        for key, values in expected.items():
            np.testing.assert_allclose(found[key], values, rtol=1e-6, atol=1e-7, err_msg=key)
    assert str(result) == str(each) != ""


def test_pickle_itself_opens_an_old_pickle():
    result = pickle.loads(ARCHIVES["0.1.0"].read("clusters"))
    assert "4 rows dropped (age missing)" in " ".join(str(result).split())
    assert result.selection.predict().index[0] == "p0"


def test_an_old_result_states_the_rule_for_ties_that_it_ran_under_and_can_grow(opened):
    old = opened("0.1.0", "clusters")
    assert old.procedure.ties == "first"
    assert old.extend(4).selected().equals(gs.bootstrap(old.procedure, cases.data(), B=12).selected())


def test_an_old_result_keeps_the_row_numbers_that_the_dot_took(opened):
    assert "rownames" in opened("0.1.0", "now refused").inclusion().index
