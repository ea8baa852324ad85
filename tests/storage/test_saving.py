"""`save` and `load`."""

import datetime
import io
import json
import pickle
import threading
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import glmstab as gs
from glmstab.storage import archive
from tests.properties.studies import BY_COLUMN, PROCEDURES, name, run, study
from tests.storage import cases


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.glmstab"


@pytest.fixture
def again(path):
    def through_a_file(result, **options):
        result.save(path)
        return gs.load(path, **options)

    return through_a_file


def rewrite(path, change):
    """Apply `change` to the file's JSON, in place."""
    with zipfile.ZipFile(path) as old:
        members = {member: old.read(member) for member in old.namelist()}
    change(contents := json.loads(members["glmstab.json"]))
    with zipfile.ZipFile(path, "w") as new:
        for member, data in (members | {"glmstab.json": json.dumps(contents)}).items():
            new.writestr(member, data)


@pytest.mark.parametrize("procedure", PROCEDURES + BY_COLUMN, ids=name)
def test_every_table_is_the_same_after_loading(procedure, again):
    result = run(procedure, study(1))
    loaded = again(result, allow_pickle=False)
    assert (str(loaded), loaded.methods(), loaded.procedure) == (str(result), result.methods(), result.procedure)
    assert str(loaded.selection) == str(result.selection)
    for table in ("inclusion", "performance", "scores", "coefficients", "calibration"):
        pd.testing.assert_frame_equal(getattr(loaded, table)(), getattr(result, table)(), rtol=1e-6)
    pd.testing.assert_frame_equal(loaded.selection.path(), result.selection.path())
    pd.testing.assert_frame_equal(loaded.extend(4).scores(), result.extend(4).scores())


@pytest.mark.parametrize("case", cases.PLAIN)
def test_a_file_holds_no_pickle_unless_the_user_gave_an_object(case, again, path):
    result = cases.PLAIN[case]()
    loaded = again(result)
    assert type(loaded) is type(result) and str(loaded) == str(result)
    assert {Path(member).suffix for member in zipfile.ZipFile(path).namelist()} <= {".json", ".npy"}


@pytest.mark.parametrize("case", cases.WITH_USERS_OBJECTS)
def test_users_objects_come_back_and_name_no_inner_class(case, again, path):
    result = cases.WITH_USERS_OBJECTS[case]()
    assert str(again(result)) == str(result)
    with zipfile.ZipFile(path) as stored:
        pickles = b"".join(stored.read(member) for member in stored.namelist() if member.endswith(".pickle"))
    assert pickles and b"glmstab." not in pickles.replace(b"glmstab.results.", b"").replace(b"glmstab.json", b"")


def test_a_model_with_parts_of_glmstabs_is_fitted_again(again):
    booster = LGBMClassifier(n_estimators=5, min_child_samples=5, n_jobs=1, verbose=-1)
    result = cases.run("y ~ age * trt", learner=booster, n_jobs=1)
    pd.testing.assert_series_equal(
        again(result).selection.predict(cases.data()), result.selection.predict(cases.data())
    )


CODES = np.arange(100) % 4
DAYS = pd.Series(pd.date_range("2024-03-25", periods=100))
COLUMNS = {
    "ordered": pd.Categorical.from_codes(CODES, ["none", "low", "high", "top", "unused"], ordered=True),
    "intervals": pd.cut(CODES, 3),
    "numbers as levels": pd.Categorical(CODES * 1.5),
    "text": np.array(["é", '"', "$array", "NA"], object)[CODES],
    "string": pd.array(np.array(["a", "b", "c", None])[CODES], "string"),
    "nullable": pd.array([None, *range(99)], "Int64"),
    "boolean": pd.array([None, *(CODES[1:] > 1)], "boolean"),
    "arrow": pd.array([None, *np.sqrt(range(99))], "float64[pyarrow]"),
    "float32": np.sqrt(CODES).astype("float32"),
    "long ids": np.array([10**18 + int(code) for code in CODES], object),
    "mixed": np.array([1, "a", 2.5, "b"], object)[CODES],
    "moments": DAYS.array,
    "zoned": DAYS.dt.tz_localize("Europe/Berlin").array,
    "dates": DAYS.dt.date.array,
    "months": DAYS.dt.to_period("M").array,
    "durations": (DAYS - DAYS[0]).array,
    "times": [datetime.time(hour) for hour in CODES],
    "decimals": [Decimal(int(code)) / 3 for code in CODES],
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_every_kind_of_column(kind, again):
    data = cases.data().assign(x=COLUMNS[kind])
    result = cases.run(f"y ~ {'factor(x)' if kind == 'mixed' else 'x'} + sbp | fixed, impute=median", data)
    loaded = again(result, allow_pickle=False)
    assert str(loaded.selection) == str(result.selection)
    pd.testing.assert_series_equal(loaded.selection.predict(data), result.selection.predict(data))


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_arrays([CODES, [f"r{row}" for row in range(100)]], names=["site", None]),
        pd.Index(DAYS, name="day"),
        pd.Index(CODES),
    ],
)
def test_rows_keep_their_labels(index, again):
    result = cases.run("y ~ age", cases.data().set_axis(index))
    pd.testing.assert_index_equal(again(result).selection.predict().index, result.selection.predict().index)


def test_columns_that_are_not_analysed_are_not_stored(path):
    data = cases.data()[["y", "age", "sbp"]].assign(
        patient_id=np.arange(100) + 70_000, name="Jane Doe", lists=[[1]] * 100
    )
    for procedure in ("y ~ age", "y ~ . - name - lists"):
        cases.run(procedure, data).save(path)
        with zipfile.ZipFile(path) as stored:
            contents = b"".join(map(stored.read, stored.namelist()))
        assert b"Jane" not in contents and np.int64(70_001).tobytes() not in contents
        assert str(gs.load(path)) == str(cases.run(procedure, data))


def test_a_learner_function_keeps_every_column(again):
    def learner(train):
        return lambda frame: [0.2 + len(each) / 10 for each in frame.lists]

    result = cases.run("y ~ age", cases.data().assign(lists=[[1] * code for code in CODES]), learner=learner, n_jobs=1)
    pd.testing.assert_frame_equal(again(result).extend(2).scores(), result.extend(2).scores())


def test_a_partial_result_can_be_finished_after_loading(again):
    def learner(train, seed):
        calls.append(seed)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return lambda frame: np.full(len(frame), train.y.mean())

    calls = []
    with pytest.warns(gs.GlmstabWarning, match="Interrupted"):
        loaded = again(cases.run("y ~ age", learner=learner, B=20, n_jobs=1))
    assert loaded.partial and 0 < loaded.procedure.B < 20
    whole = cases.run("y ~ age", learner=learner, B=20, n_jobs=1)
    pd.testing.assert_frame_equal(loaded.extend(20 - loaded.procedure.B).scores(), whole.scores())


def test_replicates_of_another_procedure_are_not_added_to(path):
    cases.run("y ~ age + sbp + bmi + trt | aic").save(path)
    rewrite(path, lambda file: file["record"].update(procedure=file["record"]["procedure"].replace("aic", "k=30")))
    with pytest.raises(gs.GlmstabError, match="more cannot be added"):
        gs.load(path).extend(5)


class Tripwire:
    def __call__(self, y, prediction):
        return np.abs(y - prediction)

    def __reduce__(self):
        return pytest.fail, ("A pickle was run.",)


def test_no_code_runs_unless_pickles_are_allowed(again, path):
    result = cases.run("y ~ age", loss=Tripwire(), n_jobs=1)
    with pytest.warns(gs.GlmstabWarning, match="`loss=` could not be loaded"):
        loaded = again(result, allow_pickle=False)
    pd.testing.assert_frame_equal(loaded.performance(), result.performance().drop("Tripwire"))
    path.write_bytes(pickle.dumps(result))
    with pytest.raises(gs.GlmstabError, match="It is a pickle"):
        gs.load(path, allow_pickle=False)


def test_the_tables_outlive_a_learner_written_for_another_python(path, monkeypatch):
    result = cases.run("y ~ age", learner=lambda train: lambda frame: frame.age / 100, n_jobs=1)
    result.save(path)
    monkeypatch.setattr(archive, "_PYTHON", "4.0")
    with pytest.warns(gs.GlmstabWarning, match="it is code for Python 3"):
        loaded = gs.load(path)
    assert str(loaded) == str(result)
    with pytest.raises(gs.GlmstabError, match="could not be loaded"):
        loaded.selection.predict(cases.data())


def test_what_cannot_be_pickled_costs_no_table(again):
    lock = threading.Lock()
    result = cases.run("y ~ age", learner=lambda train: lock and (lambda frame: frame.age / 100), n_jobs=1)
    with pytest.warns(gs.GlmstabWarning, match="`learner=` could not be stored"):
        assert str(again(result)) == str(result)


def test_a_step_that_is_needed_for_the_columns_must_load(again):
    with pytest.raises(gs.GlmstabError, match=r"halved` could not be loaded"):
        again(cases.run("y ~ halved(age)", **cases.FUNCTIONS), allow_pickle=False)


def test_a_function_that_has_changed_is_noticed(path, monkeypatch):
    cases.run("y ~ halved(age) | fixed", **cases.FUNCTIONS).save(path)
    monkeypatch.setattr(cases, "halved", np.sqrt)
    with pytest.raises(gs.GlmstabError, match="no longer give the columns"):
        gs.load(path)


def test_a_newer_format_is_refused(path):
    cases.run("y ~ age").save(path)
    rewrite(path, lambda file: file.update(version=archive.VERSION + 1))
    with pytest.raises(gs.GlmstabError, match=r"version 2 of the format.*\nUpgrade glmstab"):
        gs.load(path)


@pytest.mark.parametrize("store", [lambda result: result.__getstate__(), pickle.dumps])
def test_damage_is_refused_or_harmless(store, path):
    result, random, refused = cases.run("y ~ age"), np.random.default_rng(1), 0
    whole = store(result)
    for place in random.integers(100, len(whole), 60):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert str(gs.load(path)) == str(result)
            except gs.GlmstabError as error:
                refused += "damaged" in str(error)
    assert refused > 80


def zipped():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as other:
        other.writestr("data.csv", "y,x")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "It is empty"),
        (b"y,x\n1,2\n", "no stored result"),
        (pickle.dumps(Tripwire()), "no stored result"),
        (zipped(), "holds no glmstab result"),
        (None, "Cannot read"),
    ],
)
def test_another_file_is_refused(content, message, path):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(gs.GlmstabError, match=message):
        gs.load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    cases.run("y ~ age").save(path)
    before = path.read_bytes()
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(gs.GlmstabError, match="No space left"):
        cases.run("y ~ sbp").save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_estimators_from_a_library_that_had_fewer_parameters(again, monkeypatch):
    def older(estimator):
        return {name: value for name, value in vars(estimator).items() if name not in ("with_std", "tol")}

    learner, step = make_pipeline(LogisticRegression()), StandardScaler()
    result = cases.run("y ~ sbp + bmi", learner=learner, prepare=step, n_jobs=1)
    for kind in (LogisticRegression, StandardScaler):
        monkeypatch.setattr(kind, "__getstate__", older)
    loaded = again(result)
    pd.testing.assert_series_equal(loaded.selection.predict(cases.data()), result.selection.predict(cases.data()))
    pd.testing.assert_frame_equal(loaded.extend(2).scores(), result.extend(2).scores())


def test_an_estimator_that_now_predicts_otherwise_is_refused(again, monkeypatch):
    loaded = again(cases.run("y ~ sbp", learner=LogisticRegression(), n_jobs=1))
    monkeypatch.setattr(LogisticRegression, "predict_proba", lambda _, X: np.full((len(X), 2), 0.5))
    with pytest.raises(gs.GlmstabError, match="fitting it again gives another model"):
        loaded.selection.predict(cases.data())
