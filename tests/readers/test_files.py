import datetime
import gzip
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import rdata

import glmstab as gs
from glmstab.api.data import frame_of
from glmstab.design.expr.source import read_series
from glmstab.errors import GlmstabError, GlmstabWarning

COLUMNS = {
    "y": ["No", "Yes", "Yes", "No", "Yes", "No"],
    "dose": [0.5, -1.25, None, 2.0, 1234.5, 7.75],
    "site": ["Köln", "None", "New York", "Köln", "None", None],
}
FRAME = pd.DataFrame(COLUMNS)
OBJECTS = pd.DataFrame(
    {name: pd.Series(cells, dtype=float if name == "dose" else object) for name, cells in COLUMNS.items()}
)
PLAIN = FRAME.to_csv(index=False, lineterminator="\n")
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")


def values(frame):
    return {name: [None if pd.isna(cell) else cell for cell in column] for name, column in frame.items()}


def workbook(**sheets):
    def write(path):
        with pd.ExcelWriter(path) as writer:
            for name, rows in sheets.items():
                pd.DataFrame([dict(enumerate(row)) for row in rows]).to_excel(
                    writer, sheet_name=name, index=False, header=False
                )

    return write


GRID = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]
TEXTS = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "decimal commas": GERMAN,
    "decimal commas in quotes": FRAME.to_csv(index=False, decimal=","),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "a true minus": PLAIN.replace("-", "\u2212"),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": PLAIN.replace("\n", "\r"),
    "decomposed accents": PLAIN.replace("ö", "o\u0308"),
    "padding": PLAIN.replace(",", " , "),
    "title": "Doses, by site\n\n" + PLAIN,
    "padded title": "Doses;;\n;;\n" + GERMAN,
    "group names": "Outcome,Inputs,\n" + PLAIN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": PLAIN.replace("\nYes", "\n,,\n  \n\nYes") + '"","",""\n,,',
    "trailing delimiters": PLAIN.replace("\n", ",\n"),
    "trailing delimiters below the header": PLAIN.replace("\n", ",\n").replace("site,", "site"),
    "write.csv": FRAME.to_csv(na_rep="NA"),
    "write.csv2": FRAME.to_csv(na_rep="NA", sep=";", decimal=","),
    "empty cells between single spaces": FRAME.to_csv(sep=" ", index=False),
    "aligned": FRAME.replace("New York", '"New York"').fillna(np.nan).to_string(index=False, na_rep="NA"),
    "aligned, with row names": FRAME.replace("New York", '"New York"').fillna(np.nan).to_string(na_rep="NA"),
    "write.table": FRAME.to_csv(na_rep="NA", sep=" ", index_label=False),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_as_people_and_programs_save_it(read, kind):
    assert values(read(TEXTS[kind])) == COLUMNS


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv.gz", gzip.compress(PLAIN.encode(), mtime=0)),
        ("a.XLSX", lambda path: FRAME.to_excel(path, engine="openpyxl", startrow=2, startcol=1, index=False)),
        ("a.xlsx", workbook(notes=[["Made in May"]], data=[["Doses"], [], *GRID[:3], [], *GRID[3:]])),
        ("a.parquet", FRAME.to_parquet),
        ("a.dta", lambda path: pyreadstat.write_dta(FRAME, path)),
        ("a.sav", lambda path: pyreadstat.write_sav(FRAME, path)),
        ("a.xpt", lambda path: pyreadstat.write_xport(FRAME, path)),
        ("a.rds", lambda path: rdata.write_rds(path, OBJECTS)),
        (
            "a.RData",
            lambda path: rdata.write_rda(path, {"n": 3, "d": OBJECTS}),
        ),
    ],
)
def test_every_format(read, name, write):
    assert values(read(write, name)) == COLUMNS


def test_value_labels_make_a_factor_only_if_every_value_has_one(read):
    frame = pd.DataFrame({"y": [2.0, 1, 3, 9], "age": [30.0, 41, 90, 52], "arm": [1.0, 2, 2, 1]})
    labels = {"y": {1: "low", 2: "mid", 3: "high"}, "age": {90: "90 or more"}, "arm": {1: "drug", 2: "drug"}}
    got = read(
        lambda path: pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"y": [9]}), "a.sav"
    )
    assert list(got.y.cat.categories) == ["low", "mid", "high"]
    assert values(got[["y", "age"]]) == {"y": ["mid", "low", "high", None], "age": [30, 41, 90, 52]}
    assert got.arm.nunique() == 2


@pytest.mark.parametrize("procedure", ["y ~ .", "yy ~ x"])
def test_the_delimiter_is_found_even_if_a_name_is_mistyped(read, procedure):
    assert values(read(GERMAN, procedure=procedure)) == COLUMNS


def test_signs_in_names_are_not_taken_for_the_delimiter(read):
    assert values(read("y;mass (kg, dry)\n1;2,5\n0;3,5\n")) == {"y": [1, 0], "mass (kg, dry)": [2.5, 3.5]}
    names = ["y", *(f"gene number {number}" for number in range(600))]
    assert list(read("\t".join(names) + "\n" + "\t".join("1" * len(names)))) == names


def test_numbers_keep_every_digit(read):
    numbers = np.random.default_rng(1).normal(size=300) * 10.0 ** np.arange(-150, 150)
    assert read("y\n" + "\n".join(map(str, numbers))).y.tolist() == numbers.tolist()


def test_a_row_of_missing_values_is_still_a_row(read):
    assert values(read("y,x\n1,2\nNA,NA\n0,3\n")) == {"y": [1, None, 0], "x": [2, None, 3]}


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("y;x\n1;1,234\n0;2,500\n", {"decimal": ","}, [1.234, 2.5]),
        ("y;x\n1;1,234\n0;2,500\n", {"decimal": "."}, [1234, 2500]),
        ("y;x\n1,5;1.234\n0;2.500\n", {}, [1234, 2500]),
        ("y,x\n1,1.234\n0,2.500\n", {}, [1.234, 2.5]),
        ("y,x\n1,n/a\n0,-99\n1,2\n", {"missing": ("n/a", "-99")}, [None, None, 2]),
        ("y;x\n1;0,5\n0;<0,1\n1;2,5\n", {}, ["0.5", "<0,1", "2.5"]),
        ("y;x\n1;0,5\n0;n.a.\n1;2,5\n", {"missing": ("n.a.",)}, [0.5, None, 2.5]),
        ("y,x\n1,TRUE\n0,false\n1,\n", {}, [True, False, None]),
        ("y,x\n1,да\n0,нет\n".encode("cp1251"), {"encoding": "cp1251"}, ["да", "нет"]),
    ],
)
def test_flags_and_context_settle_what_a_cell_means(read, text, flags, expected):
    assert values(read(text, **flags))["x"] == expected


@pytest.mark.parametrize(
    ("content", "name", "flags", "message"),
    [
        ("", "a.csv", {}, "nothing in"),
        ("\n\n", "a.csv", {}, "no table"),
        ("y,x\n", "a.csv", {}, "no rows"),
        ("1 2.5\n0 3.5\n", "a.dat", {}, "no header"),
        ("y,x\n1,01/02/2024\n0,03/04/2024\n", "a.csv", {}, "day or the month first"),
        (PLAIN.replace("2.0,", "2,0,"), "a.csv", {}, "Line 5 has 4 fields"),
        (PLAIN + "Source: the lab\n", "a.csv", {}, "Line 8 has 1 field"),
        ("y,x\n1,2,5\n0,3,5\n1,4,5\n", "a.csv", {}, "Line 2 has 3 fields"),
        (PLAIN + "Total,,\n", "a.csv", {}, "totals"),
        ("y,x\n1,2\n3,4\n5,6\n7,8\n16,20\n", "a.csv", {}, "totals"),
        ("y;x\n1;1,234\n0;2,500\n", "a.csv", {}, "--decimal"),
        ('y,x,codes\n1,1.234,"1,2"\n0,2.500,"2,3"\n', "a.csv", {}, "--decimal"),
        (PLAIN, "a.csv", {"encoding": "utf-9"}, "--encoding"),
        (PLAIN, "a.csv", {"sheet": "one"}, "--sheet does not apply"),
        (workbook(one=GRID, two=GRID), "a.xlsx", {}, "one, two all have"),
        (workbook(one=GRID), "a.xlsx", {"sheet": "two"}, "The sheets are one"),
        (lambda path: rdata.write_rds(path, [1, 2]), "a.rds", {}, "no data frame"),
        *(
            (PLAIN, f"a.{kind}", {}, "Cannot read")
            for kind in ("xlsx", "parquet", "dta", "sav", "sas7bdat", "rds", "gz")
        ),
    ],
)
def test_a_file_in_doubt_is_refused_with_the_cause(read, content, name, flags, message):
    with pytest.raises(GlmstabError, match=message):
        read(content, name, **flags)


def test_numbers_stored_as_text_in_a_sheet_are_not_guessed_at(read):
    sheet = workbook(data=[["y", "x"], [1.5, "1,234"], [2.5, "2,500"]])
    with pytest.raises(GlmstabError, match="decimal mark or a thousands mark"):
        read(sheet, "a.xlsx")
    assert read(sheet, "a.xlsx", decimal=",").to_numpy().tolist() == [[1.5, 1.234], [2.5, 2.5]]
    assert read(sheet, "a.xlsx", decimal=".").to_numpy().tolist() == [[1.5, 1234], [2.5, 2500]]


def days(column):
    return read_series(column).data[0].tolist()


def test_aligned_numbers_are_not_split_at_their_thousands_commas(read):
    text = "y people jobs\n" + "".join(f"{year}  101,{year - 1800}     59,350\n" for year in range(1947, 1950))
    assert read(text, decimal=".").people.tolist() == [101147, 101148, 101149]


def test_one_column_beside_row_names(read):
    assert values(read('"y"\n"1" 7\n"2" 7\n"3" 8\n')) == {"y": [7, 7, 8]}


def noted(notes):
    return "y,x,note\n" + "".join(f"{row % 2},{row},{notes.get(row, 'fine')}\n" for row in range(1, 601))


@pytest.mark.parametrize(
    ("notes", "line"),
    [
        ({50: '"unsure'}, 51),
        ({50: '"unsure', 80: 'height 5"'}, 51),
        ({50: '"unsure', 80: '"a, b"'}, 51),
        ({50: '"', 51: '"'}, 51),
        ({50: '"unsure' + "?" * 200_000}, 51),
        ({599: '"unsure'}, 600),
        ({600: '"unsure'}, 601),
    ],
)
def test_a_stray_quote_is_refused_with_its_line(read, notes, line):
    with pytest.raises(GlmstabError, match=f"quote opens in line {line} "):
        read(noted(notes))


@pytest.mark.parametrize("note", ['height 5"', '"one\n\nand, two"', '"a ""word"""', '"sure" she said', "a\0b"])
def test_a_quote_that_swallows_no_row_is_read(read, note):
    assert read(noted({50: note, 600: '"last"'})).x.tolist() == list(range(1, 601))


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%d%b%Y", "%d/%m/%Y %H:%M"]
)
def test_dates_in_one_spelling_are_days(read, spelling):
    cells = pd.to_datetime([19_206, 19_228, 19_300], unit="D").strftime(spelling)
    text = "y,x\n" + "".join(f"1,{cell}\n" for cell in cells)
    sheet = workbook(data=[["y", "x"], *([1, cell] for cell in cells)])
    assert days(read(text).x) == days(read(sheet, "a.xlsx").x) == [19_206, 19_228, 19_300]


@pytest.mark.parametrize("procedure", ["y ~ factor(x)", "y ~ 1 | cluster=x", "y ~ . - x", "y ~ 1"])
def test_dates_in_doubt_are_text_unless_they_are_needed_as_dates(read, procedure):
    assert read("y,x\n1,01/02/2024\n0,03/04/2024\n", procedure=procedure).x.tolist() == ["01/02/2024", "03/04/2024"]


def test_times_and_durations_are_days(read):
    assert days(read("y,x\n1,06:00:00\n0,36:00:00\n").x) == [0.25, 1.5]
    assert days(pd.Series([datetime.time(6), datetime.time(18)])) == [0.25, 0.75]


@pytest.mark.parametrize("form", ["TIME8", "DTIME11"])
def test_spss_durations_do_not_wrap(read, form):
    frame = pd.DataFrame({"y": [1, 2], "x": [6 * 3600.0, 36 * 3600]})
    got = read(lambda path: pyreadstat.write_sav(frame, path, variable_format={"x": form}), "a.sav")
    assert days(got.x) == [0.25, 1.5]


def test_a_sheet_keeps_the_types_of_its_cells(read):
    rows = [[0.1 + 0.2, True, datetime.datetime(1970, 1, 2, 12), "1.1"], [2, False, datetime.date(1970, 1, 4), "1.10"]]
    got = read(workbook(data=[["y", "truth", "day", "code"], *rows]), "a.xlsx")
    assert (got.y.tolist(), got.truth.tolist()) == (pytest.approx([0.3, 2]), [True, False])
    assert (days(got.day), got.code.tolist()) == ([1.5, 3], ["1.1", "1.10"])


MOMENTS = pd.Series(pd.date_range("2022-08-01", periods=60, freq="1513min"))
SPELLINGS = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%d.%m.%y",
    "%d-%b-%y",
    "%B %d, %Y",
    "%Y/%m/%d %H:%M",
    "%H:%M",
    "%I:%M %p",
    "%Hh %Mm",
]


@pytest.mark.parametrize(
    "cells", [*map(MOMENTS.dt.strftime, SPELLINGS), (MOMENTS - MOMENTS[0]).astype(str)], ids=lambda cells: cells[1]
)
def test_many_dates_as_text_are_no_factor_unless_that_is_asked_for(cells):
    data = pd.DataFrame({"y": np.arange(180.0) % 7, "z": np.arange(180), "x": cells.repeat(3).to_numpy()})
    with pytest.raises(GlmstabError, match="`x` holds dates, times or durations as text"):
        gs.select("y ~ x", data)
    assert gs.select("y ~ factor(x) | fixed", data).terms == ("factor(x)",)
    for option in ("cluster", "strata"):
        assert gs.select(f"y ~ z | fixed, {option}=x", data).terms == ("z",)


def test_iso_text_still_gives_an_order():
    data = pd.DataFrame({"y": np.arange(60.0) % 7, "z": np.arange(60), "x": MOMENTS.dt.strftime("%Y-%m-%d")})
    procedure = "y ~ z | B=20, seed=1, resample=block(length=5, order=x)"
    pd.testing.assert_frame_equal(*(gs.bootstrap(procedure, each).scores() for each in (data, data.assign(x=MOMENTS))))


@pytest.mark.parametrize("negative", ["({})", "{}-", "\u2212{} €"])
def test_negatives_as_accounts_spell_them_are_no_factor(read, negative):
    cells = [negative.format(row + 0.5) if row % 4 else row + 0.5 for row in range(40)]
    with pytest.raises(GlmstabError, match="looks like numbers"):
        gs.select("y ~ x", read("y,x\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells))))


IDS = {
    "points": [f"{site}.{number}" for site in (1, 2) for number in range(1, 21)],
    "long": [str(9 * 10**17 + number) for number in range(40)],
    "zeros": [f"{number:0{width}}" for width in (3, 4) for number in range(20)],
}


@pytest.mark.parametrize("kind", IDS)
@pytest.mark.parametrize("procedure", ["y ~ 1 | cluster=id", "y ~ . - id | strata=id", "y ~ factor(id)"])
def test_ids_stay_apart(read, kind, procedure):
    rows = [["y", "id"], *enumerate(IDS[kind]), [40, "NA"]]
    text = "".join(f"{y},{cell}\n" for y, cell in rows)
    for got in (read(text, procedure=procedure), read(workbook(data=rows), "a.xlsx", procedure)):
        assert values(got)["id"] == [*IDS[kind], None]


def test_long_ids_with_a_gap_stay_apart_in_parquet_and_in_memory(read):
    columns = {"y": [*np.arange(40.0), None], "id": [*map(int, IDS["long"]), None]}
    frames = pl.DataFrame(columns), pd.DataFrame(columns, dtype=object)
    for data in (read(frames[0].write_parquet, "a.parquet"), *frames):
        assert "40 clusters" in str(gs.bootstrap("y ~ 1 | B=5, seed=1, cluster=id", data))


def test_plain_numbers_under_cluster_stay_numbers_and_so_keep_their_order(read):
    assert read("y,id\n1,2\n0,10\n1,2.5\n", procedure="y ~ 1 | cluster=id").id.tolist() == [2, 10, 2.5]


def test_a_missing_code_matches_its_number_and_is_named_if_it_matches_nothing(read):
    for text in ("y,x\n1,-99.0\n0,2.5\n", "y;x\n1;-99,00\n0;2,5\n"):
        with pytest.warns(GlmstabWarning, match="No cell is '-999'") as caught:
            assert values(read(text, missing=("-99", "-999")))["x"] == [None, 2.5]
        assert len(caught) == 1
    assert values(read(workbook(a=[["y", "x"], [1, -99], [0, 2]]), "a.xlsx", missing=("-99.0",)))["x"] == [None, 2]


def test_as_numeric_gives_the_stored_values_of_a_labelled_column(read):
    frame = pd.DataFrame({"y": [1.0, 2, 4, 3], "dose": [0, 5, 20, 40]})
    labels = {"dose": {0: "none", 5: "low", 20: "mid", 40: "high"}}

    def write(path):
        pyreadstat.write_dta(frame, path, variable_value_labels=labels)

    assert read(write, "a.dta", "y ~ as.numeric(dose)").dose.tolist() == [0, 5, 20, 40]
    assert read(write, "a.dta", "y ~ dose").dose.tolist() == ["none", "low", "mid", "high"]
    with pytest.raises(GlmstabError, match="both as its values and as its labels"):
        read(write, "a.dta", "y ~ as.numeric(dose) + dose")


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["Yes", "No"])], ids=["Categorical", "Enum"])
@pytest.mark.parametrize("first", [0, 1])
def test_polars_labels_are_the_same_through_parquet(read, dtype, first):
    data = pl.DataFrame({"y": COLUMNS["y"][first:], "x": range(6 - first)}, schema_overrides={"y": dtype})
    assert str(gs.select("y ~ x | fixed", read(data.write_parquet, "a.parquet"))) == str(
        gs.select("y ~ x | fixed", data)
    )


def test_a_path_is_read_for_all_its_procedures_and_other_data_are_left_alone(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("y,id\n1,1.1\n0,1.10\n")
    for given in (path, str(path)):
        assert frame_of(given, gs.parse("y ~ 1"), gs.parse("y ~ 1 | cluster=id")).id.tolist() == ["1.1", "1.10"]
    assert frame_of(FRAME, gs.parse("y ~ .")) is FRAME


def test_a_caller_in_python_is_told_of_no_flag(tmp_path):
    (tmp_path / "a.csv").write_text("y;x\n1;1,234\n0;2,500\n")
    workbook(one=GRID, two=GRID)(tmp_path / "a.xlsx")
    rdata.write_rda(tmp_path / "a.rda", {"one": OBJECTS, "two": OBJECTS})
    for path in tmp_path.iterdir():
        with pytest.raises(GlmstabError, match="pass the frame") as caught:
            frame_of(path, gs.parse("y ~ ."))
        assert "--" not in str(caught.value)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.dta", "a.rds"])
def test_a_format_whose_library_is_absent_names_the_extra(read, monkeypatch, name):
    for library in ("python_calamine", "pyarrow.parquet", "pyreadstat", "rdata"):
        monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, "glmstab.readers.r_parser", raising=False)
    with pytest.raises(GlmstabError, match=r"glmstab\[files\]"):
        read(PLAIN, name)


def test_whole_numbers_label_rows_and_clusters_without_a_point(read):
    got = read('"","y","id"\n"1",0.5,7\n"2",1.5,8\n', procedure="y ~ 1 | cluster=id")
    assert [*map(str, got.index), *map(str, got.id)] == ["1", "2", "7", "8"]
