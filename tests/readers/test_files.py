import base64
import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata

from glmstab.errors import GlmstabError
from glmstab.procedure import parse
from glmstab.readers.files import read_data
from glmstab.readers.request import Request

COLUMNS = {
    "y": ["No", "Yes", "Yes", "No", "Yes", "No"],
    "dose": [0.5, -1.25, None, 2.0, 1234.5, 7.75],
    "site": ["Köln", "None", "New York", "Köln", "None", None],
}
FRAME = pd.DataFrame(COLUMNS)
FROM_R = """
H4sIAAAAAAAAA3VRSwrCMBCdpq3QYkXwHHYtbtSN4F7BbUxTEPqBpvjZeTOv5AU0ThJTaNTZzJvJy3szyT4GAB8CQsAPEUK4266nM+xNsCCYE00A8G6g
A3sBUTUEEGEeFPzEC4ForE9N1ztYQB1+yAoqLL0TySlr6wbRC91GyvL+gF4suron52fHElNiJjOTOpREMFrwbM541XLlofS9JfzUG37IOllu35tIZ/pg
JTbCzN5ftaIl/3qZqwWXP3JxRlua5g1edgSjpj6nVlSvrD5FSvlU7m+WYVb4zAEAAA==
"""
OBJECTS = pd.DataFrame(
    {name: pd.Series(cells, dtype=float if name == "dose" else object) for name, cells in COLUMNS.items()}
)
PLAIN = FRAME.to_csv(index=False, lineterminator="\n")
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", procedure="y ~ .", **flags):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_data(str(path), Request((parse(procedure),), **flags))

    return read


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
    "write.table": FRAME.to_csv(na_rep="NA", sep=" ", index_label=False),
}


@pytest.mark.parametrize("kind", TEXTS)
def test_text_as_people_and_programs_save_it(read, kind):
    assert values(read(TEXTS[kind])) == COLUMNS


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.csv.gz", gzip.compress(PLAIN.encode())),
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


def test_a_file_that_r_wrote(read):
    # saveRDS(data.frame(y = factor(c("b", NA, "a"), c("b", "a")), x = I(scale(1:3))))
    got = read(base64.b64decode(FROM_R), "a.rds")
    assert (values(got), list(got.y.cat.categories)) == ({"y": ["b", None, "a"], "x": [-1, 0, 1]}, ["b", "a"])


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
