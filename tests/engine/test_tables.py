import json

import numpy as np
import pandas as pd
import pytest

import lssfit
from lssfit.tables.doubts import doubt
from lssfit.tables.files import ReadOptions, read_file
from lssfit.tables.frames import from_frame

CLEAN = "größe,site,dose\n1.5,Köln,1200\n,None,3\n-2.25,,45\n"
RECORDS = [
    {"größe": 1.5, "site": "Köln", "dose": 1200},
    {"größe": None, "site": "None", "dose": "3"},
    {"größe": -2.25, "dose": 45},
]


def read_csv(raw, **options):
    return read_file(raw, ReadOptions(**options))[0]


def read_json(raw):
    return read_file(raw, is_json=True)[0]


def cells(column):
    if column.type != "text":
        return [None if np.isnan(value) else value for value in column.values]
    return [None if code < 0 else column.levels[code] for code in column.codes]


def column_of(*values):
    return read_csv("\n".join(["x,other", *(f'"{value}",1' for value in values)]).encode()).columns["x"]


def test_a_clean_file():
    assert {name: cells(column) for name, column in read_csv(CLEAN.encode()).columns.items()} == {
        "größe": [1.5, None, -2.25],
        "site": ["Köln", "None", None],
        "dose": [1200, 3, 45],
    }


@pytest.mark.parametrize(
    "raw",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", ";").encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", " , ").encode(),
        CLEAN.replace("\n", ",,\n").encode(),
        CLEAN.replace("\n,None", "\n\n,,\nNA,None").encode(),
        CLEAN.replace("\n,None", "\nN/A,None").encode(),
        CLEAN.replace("\n,None", "\nnull,None").encode(),
        CLEAN.replace("1200", '"1,200.0"').replace("1.5", '"1.5"').encode(),
        CLEAN.replace("-", "\u2212").encode(),
        f"Ward export\n\n{CLEAN}".encode(),
        f"Ward export,,\n,,\n{CLEAN}".encode(),
    ],
)
def test_files_as_people_save_them(raw):
    assert read_csv(raw).digest() == read_csv(CLEAN.encode()).digest()


def test_every_reader_gives_the_same_table():
    digests = {read_json(json.dumps(RECORDS).encode()).digest(), from_frame(pd.DataFrame(RECORDS)).digest()}
    assert digests == {read_csv(CLEAN.encode()).digest()}


@pytest.mark.parametrize("values", [("007", "12", "7"), ("90071992547409931", "90071992547409932")])
def test_identifiers_that_numbers_would_merge_stay_text(values):
    assert cells(column_of(*values)) == list(values)


@pytest.mark.parametrize(
    ("values", "mentions"),
    [
        (("4.2", "5.1", "<3", "6"), "row 3 has '<3'"),
        (("4.2", "5.1", "6", "pending"), "row 4 has 'pending'"),
        (("1,234", "5,100"), "row 1 has '1,234', row 2 has '5,100'. Read the file with `decimal`"),
        (("45%", "50%", "0.4"), "45%"),
        (("01", "02", "12"), "leading zeros"),
        (("03/04/2020", "01/02/2021"), "`date_order`"),
        (("2026-01-04", "2026-02-30", "2026-02-01"), "row 2 has '2026-02-30'"),
        (("04/01/26", "25/01/26"), "Write dates as"),
        (("male", "Male", "female"), "'male' and 'Male'"),
        (("left", "left.", "right"), "'left' and 'left.'"),
        ([f"{kg} kg" for kg in range(60, 80)], "unit"),
    ],
)
def test_text_that_may_be_something_else_is_not_taken_for_a_factor(values, mentions):
    assert mentions in doubt("x", column_of(*values))
    records = [{"x": value, "y": i + k**2} for i, value in enumerate(values) for k in range(3)]
    with pytest.raises(lssfit.DataError, match=r"write factor\(x\)"):
        lssfit.fit(records, family="NO", formulas={"mu": "y ~ x"})
    assert lssfit.fit(records, family="NO", formulas={"mu": "y ~ factor(x)"}).summary.df == len(values) + 1


@pytest.mark.parametrize("values", [("0-35", "35-55", "55<="), ("1st", "2nd"), ("None", "N/A", "drug"), ("s5", "s6")])
def test_ordinary_categories_raise_no_doubt(values):
    assert doubt("x", column_of(*values)) is None


def test_a_single_column_with_decimal_commas():
    assert cells(read_csv(b"weight\n1,5\n2,25\n").columns["weight"]) == [1.5, 2.25]


def test_a_quoted_cell_may_hold_a_line_break():
    assert cells(read_csv(b'a,b\n1,"x,\ny"\n2,z\n').columns["b"]) == ["x,\ny", "z"]


def test_a_dot_is_ambiguous_in_a_file_with_decimal_commas():
    raw = b"a;b\n1,5;1.234\n2,25;2.500\n"
    assert "`decimal`" in doubt("b", read_csv(raw).columns["b"])
    assert cells(read_csv(raw, decimal="comma").columns["b"]) == [1234, 2500]
    assert cells(read_csv(raw, decimal="point").columns["b"]) == [1.234, 2.5]
    assert cells(read_csv(raw.replace(b"1,5", b"1.000,5")).columns["b"]) == [1234, 2500]


@pytest.mark.parametrize(
    ("reader", "raw", "mentions"),
    [
        (read_csv, b"", "empty"),
        (read_csv, b"a,b\n\n", "no rows"),
        (read_csv, b"a,b,a\n1,2,3\n", "Columns 1 and 3 are both named 'a'"),
        (read_csv, b"a,b\n1,2\n3,4\n5,6,7\n", "Row 3 is 3 wide"),
        (read_csv, b"a,b\n1,2\n3,4\n5\n", "Row 3 is 1 wide"),
        (read_csv, b'a,b\n1,x\n2,"y\n3,z\n4,w', "Row 2 opens a quotation mark"),
        (read_csv, b"ward,beds\na,2\nb,3\nTotal,5\n", "Row 3, the last, is marked 'Total'"),
        (read_csv, b"1,2\n3,4\n", "header"),
        (read_csv, b'a,b\n1,"x\n2,y\n3,"z\n4,w\n', "Row 1 opens a quotation mark"),
        (read_csv, "a,b\n1,2\n".encode("utf-16-le"), "UTF-8"),
        (read_csv, b",".join(b"c%d" % i for i in range(10_001)) + b"\n1", "10,000"),
        (read_json, b'[{"a": NaN}]', "NaN"),
        (read_json, b'[{"a": 1e999}]', "not valid"),
        (read_json, b'{"a": [1]}', "list of records"),
        (read_json, b'[{"a": 1}, 2]', "Row 2"),
        (read_json, b'[{"a": 1}, {"a": [2]}]', "Row 2"),
        (read_json, b"[]", "no rows"),
        (read_json, b"[" * 5000 + b"]" * 5000, "not valid"),
        (read_json, json.dumps([{f"c{i}": 1} for i in range(3000)]).encode(), "empty cells"),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)[:30]),
)
def test_refusals_name_the_cause(reader, raw, mentions):
    with pytest.raises(lssfit.DataError) as refusal:
        reader(raw)
    assert mentions in refusal.value.detail


def test_data_frames_keep_their_categories_and_nullable_types():
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["low", "high", "low", "high", None], categories=["low", "high"]),
            "y": pd.array([1, 5, 2, 7, None], dtype="Int64"),
        }
    )
    summary = lssfit.fit(frame, family="NO", formulas={"mu": "y ~ grade"}).summary
    assert [(c.name, round(c.estimate, 6)) for c in summary.coefficients["mu"]] == [
        ("(Intercept)", 1.5),
        ("grade[high]", 4.5),
    ]
