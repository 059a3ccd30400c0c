"""Formats, layouts, dates and bounds: files as they come from spreadsheets and laboratories."""

import gzip
import io
import json
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import lssfit
from lssfit.tables.doubts import doubt
from lssfit.tables.files import ReadOptions, read_file, write_file
from tests.engine.test_tables import cells

NAMES = ["id", "seen", "dose", "site"]
ROWS = [
    ["007", date(2020, 3, 14), 1234.5, "Köln"],
    ["012", date(2020, 4, 3), None, "None"],
    ["101", None, 45, None],
    ["102", date(1959, 12, 31), 7, "Köln"],
]
BODY = "007,2020-03-14,1234.5,Köln\n012,2020-04-03,,None\n101,,45,\n102,1959-12-31,7,Köln\n"
CLEAN = f"id,seen,dose,site\n{BODY}"
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
GERMAN = "id;seen;dose;site\n007;14.03.2020;1.234,5;Köln\n012;03.04.2020;NA;None\n101;;45;\n102;31.12.1959;7;Köln\n"


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(table):
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    return file.getvalue()


def read(content, **options):
    return read_file(content.encode() if isinstance(content, str) else content, ReadOptions(**options))


def column(*values, **options):
    return read("\n".join(["x,other", *(f'"{value}",1' for value in values)]), **options)[0].columns["x"]


def test_the_clean_file_and_how_it_was_read():
    table, reading = read(CLEAN)
    assert table.types == {"id": "text", "seen": "date", "dose": "numeric", "site": "text"}
    assert cells(table.columns["seen"]) == [18335, 18355, None, -3654]
    assert cells(table.columns["id"]) == ["007", "012", "101", "102"]
    reading = read(gzip.compress(f"Export\n\n{GERMAN}".encode("cp1252")))[1]
    assert reading.model_dump(exclude_defaults=True) == {
        "format": "csv",
        "gzip": True,
        "encoding": "cp1252",
        "delimiter": ";",
        "decimal": "comma",
        "date_order": "dmy",
        "header_line": 3,
        "data_line": 4,
    }


SAME = {
    "xlsx": workbook(first=[NAMES, *ROWS], other=[["a"], [1]]),
    "xlsx, set in from the corner under a title": workbook(
        first=[
            [],
            [None, "Ward 3"],
            [],
            [None, *NAMES],
            *([None, *row] for row in ROWS[:2]),
            [],
            *([None, *row] for row in ROWS[2:]),
        ]
    ),
    "xlsx with numbers as text": workbook(
        a=[NAMES, [*ROWS[0][:2], "1234,5", "Köln "], [*ROWS[1][:2], "#N/A", "None"], *ROWS[2:]]
    ),
    "parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "parquet from pandas": pd.DataFrame(RECORDS).astype({"seen": "datetime64[ns]"}).to_parquet(),
    "json": json.dumps(RECORDS, default=str),
    "json in UTF-16": json.dumps(RECORDS, default=str).encode("utf-16"),
    "json lines": "".join(f"{json.dumps(record, default=str)}\r\n\r\n" for record in RECORDS),
    "gzip": gzip.compress(CLEAN.encode()),
    "german": GERMAN,
    "american": CLEAN.replace("2020-03-14", "3/14/2020").replace("2020-04-03", "4/3/2020 12:00 AM"),
    "month names": CLEAN.replace("2020-03-14", "14-MAR-2020").replace("2020-04-03", '"April 3, 2020"'),
    "zones": CLEAN.replace("2020-03-14", "2020-03-13T20:30:00-03:30"),
    "full-width digits": CLEAN.replace("45", "\uff14\uff15"),
    "percent signs": CLEAN.replace("4.5", "4.5%").replace("45", "45 %").replace(",7,", ",7%,"),
    "spaces between thousands": CLEAN.replace("1234", "1\u00a0234"),
    "a space before quotation marks": CLEAN.replace(",Köln", ', "Köln"'),
    "units": f"id,seen,dose,site\n,,mg/dL,\n{BODY}",
    "units in brackets": f"id,seen,dose,site\n(no.),(date),(drops),(town)\n{BODY}",
    "a gradebook's maxima": f"id,seen,dose,site\n,,Manual Posting,\n  Points Possible,,2000,\n{BODY}",
    "groups above the names": f"Patient,,Treatment,\n{CLEAN}",
    "details of the export": f"sep=,\nExported,2020-05-01\nRows,4\n\n{CLEAN}",
    "what we write": write_file(read(CLEAN)[0], "csv"),
    "what we write as parquet": write_file(read(CLEAN)[0], "parquet"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_table(form):
    assert read(SAME[form])[0].digest() == read(CLEAN)[0].digest()


@pytest.mark.parametrize(
    ("content", "mentions", "options"),
    [
        (f"id,seen,dose,site\nnumber,day,drops,town\n{BODY}", "`data_line` as 3", {"data_line": 3}),
        (f"Who,When,What,Where\n{CLEAN}", "`header_line` as 2", {"header_line": 2}),
        (f"Who,Who,What,What\n{CLEAN}", "`header_line` as 2", {"header_line": 2}),
        (workbook(notes=[], data=[NAMES, *ROWS]), "`sheet`", {"sheet": "data"}),
        (CLEAN.encode("utf-16-be"), "`encoding`", {"encoding": "utf-16-be"}),
    ],
    ids=["units", "two headers", "repeated groups", "sheet", "encoding"],
)
def test_a_refusal_names_the_option_that_settles_it(content, mentions, options):
    with pytest.raises(lssfit.DataError, match=mentions):
        read(content)
    assert read(content, **options)[0].digest() == read(CLEAN)[0].digest()


@pytest.mark.parametrize(
    ("values", "option", "readings"),
    [
        (("1,234", "987"), "decimal", {"point": [1234, 987], "comma": [1.234, 987]}),
        (("03/04/2020", "01/01/1970"), "date_order", {"dmy": [18355, 0], "mdy": [18325, 0]}),
    ],
)
def test_what_is_ambiguous_waits_for_an_option(values, option, readings):
    assert f"`{option}`" in doubt("x", column(*values))
    assert {own: cells(column(*values, **{option: own})) for own in readings} == readings


def test_one_column_settles_another():
    table = read('a,b,c,d\n"1,234",0.5,03/04/2020,25/04/2020\n')[0]
    assert [cells(table.columns[name]) for name in "ac"] == [[1234], [18355]]
    assert cells(read("a;b\n1,234;0,5\n")[0].columns["a"]) == [1.234]
    assert read("a;b\n1.234;2\n")[0].types["a"] == "text"
    assert cells(read("a;b\n1.234;2.5\n")[0].columns["a"]) == [1.234]


@pytest.mark.parametrize(
    "values", [("13/01/2020", "01/13/2020"), ("1.5", "2,5"), ("10²", "5", "6"), (1.234, "1,5", 2.125)], ids=str
)
def test_columns_in_two_conventions_are_not_guessed_at(values):
    assert doubt("x", read(json.dumps([{"x": value} for value in values]))[0].columns["x"])


def test_a_spreadsheet_error_is_named_and_not_taken_for_missing():
    table = read(workbook(a=[["x", "y"], [1.5, 1], ["#DIV/0!", 2], [3, 3], [4, 4]]))[0]
    assert "row 2 has '#DIV/0!'" in doubt("x", table.columns["x"])


def test_headers_that_are_only_unusual_are_kept():
    assert list(read("id,2019,2020\na,1,2\nb,3,4\n")[0].columns) == ["id", "2019", "2020"]
    assert list(read(",x\n0,1.5\n1,2\n")[0].columns) == ["column 1", "x"]
    assert read("a,b,\nu,v,\nw,x,\nu,x,\ny,z,a note\n")[0].rows == 4
    assert read("sex,kg\nm,\nf,60\nm,70\n")[0].rows == 3
    assert read("x,y\n1,2\nNA,NA\n,\n3,4\n")[0].rows == 3


def test_a_categorical_column_of_parquet_keeps_its_order():
    frame = pd.DataFrame({"grade": pd.Categorical(["high", None, "low"], categories=["low", "high"])})
    grade = read(frame.to_parquet())[0].columns["grade"]
    assert (grade.levels, grade.ordered, cells(grade)) == (("low", "high"), True, ["high", None, "low"])
    ward = read(pd.DataFrame({"ward": pd.Categorical([10, 2, 10])}).to_parquet())[0].columns["ward"]
    assert (ward.levels, cells(ward)) == (("2", "10"), ["10", "2", "10"])


def far_corner():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(file)
    return file.getvalue()


def padded_workbook():
    with zipfile.ZipFile(file := io.BytesIO(SAME["xlsx"]), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 2**21)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "mentions"),
    [
        (gzip.compress(b"a\n" + b"1\n" * 2**20), "expands to more than 1 MB"),
        (padded_workbook(), "expands to more than 1 MB"),
        (far_corner(), "expands to more than 1 MB"),
        (parquet(pa.table({"a": np.zeros(10**6)})), "expands to more than 1 MB"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (SAME["xlsx"][:-40], "damaged"),
        (SAME["parquet"][:-40], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old xls"),
        (gzip.compress(b""), "empty"),
        (b",,,\n,,\n", "empty"),
        (b"x,y\n1,2,\n3,4,\n5,6,\n", "Row 1 is 3 wide"),
        (b"x,y\nr1,1,2\nr2,3,4\nr3,5,6\n", "Row 1 is 3 wide"),
        (b"name,quiz\nAnn,7\nBo,9\nOverall average,8\n", "marked 'Overall average'"),
        (workbook(a=[NAMES]), "no rows"),
        (workbook(a=[["a", "a"], [1, 2]]), "both named 'a'"),
        (parquet(pa.table([[1], [2]], ["a", "a"])), "both named 'a'"),
        (parquet(pa.table({"a": [[1]]})), "Flatten"),
        (b'{"a": 1}\n{"a": 2}\n{"a": }\n', "line 3"),
        (b'{\n "a": [1]\n}', "list of records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bombs_and_broken_files_are_refused(content, mentions):
    with pytest.raises(lssfit.DataError, match=mentions):
        read_file(content, most_bytes=2**20)


def test_csv_that_we_write_runs_nothing_in_a_spreadsheet():
    frame = pd.DataFrame({"=x": ["=1+1", " @A1", "-2+3", "+1", "a=b", None], "n": [-1.5, 0, 1, 2, 3, 4]})
    lines = write_file(frame, "csv").decode().splitlines()
    assert lines == ['"\'=x","n"', '"\'=1+1",-1.5', '"\' @A1",0', '"\'-2+3",1', '"\'+1",2', '"a=b",3', ",4"]


@pytest.fixture(scope="module")
def visits():
    random = np.random.default_rng(0)
    born, age = random.integers(0, 3000, 60), random.integers(100, 900, 60)
    birth = pd.Timestamp("2010-01-01") + pd.to_timedelta(born, "D")
    weight = 3 + age / 100 + random.normal(size=60)
    return pd.DataFrame({"birth": birth, "visit": birth + pd.to_timedelta(age, "D"), "age": age, "kg": weight})


def test_dates_serve_as_days(visits, tmp_path):
    visits.to_csv(path := tmp_path / "visits.csv", index=False, date_format="%d/%m/%Y")
    plain = lssfit.fit(visits, family="NO", formulas={"mu": "kg ~ age"})
    expected = plain.predict([{"age": 366}])["mean"][0]
    rows = [
        {"birth": "2012-01-20", "visit": "20/01/2013"},
        {"birth": date(2012, 1, 20), "visit": datetime(2012, 1, 20) + timedelta(366)},
        {"birth": "2012-01-20", "visit": "03/04/2013"},
    ]
    for data in (visits, path, str(path), visits.to_dict("records")):
        model = lssfit.fit(data, family="NO", formulas={"mu": "kg ~ I(visit - birth)"})
        assert model.summary.deviance == pytest.approx(plain.summary.deviance)
        found = model.predict(rows)
        assert found["mean"][:2].tolist() == pytest.approx([expected] * 2)
        assert "either way round" in found["error"][2]
        assert model.predict(data)["mean"].tolist() == pytest.approx(plain.predict(visits)["mean"].tolist())


def test_dates_as_categories_are_named_as_dates(visits):
    data = visits.assign(day=pd.to_datetime(["2020-01-05", "2020-02-01"] * 30))
    model = lssfit.fit(data, family="NO", formulas={"mu": "kg ~ factor(day)"})
    assert model.summary.coefficients["mu"][1].name.endswith("[2020-02-01]")
    assert model.predict([{"day": "2020-02-01"}])["mean"][0] == pytest.approx(data.kg[1::2].mean())


@pytest.mark.parametrize(("family", "response", "below"), [("GA", "crp", 3), ("NO", "log(crp)", 3), ("NBI", "crp", 2)])
def test_bounds_in_the_response_are_censored_on_request(family, response, below):
    values = np.random.default_rng(1).gamma(2, 3, 200).round(0 if family == "NBI" else 1) + 1
    low, high = values < 3, values > 12
    flagged = pd.DataFrame({"crp": np.select([low, high], [below, 12], values), "low": low, "high": high})
    written = np.select([low, high], ["< 3", ">12,0"], [f"{value:g}".replace(".", ",") for value in values])
    table = read("\n".join(["crp;n", *(f"{cell};1" for cell in written), "n/a;1"]))[0]
    model = {"family": family, "formulas": {"mu": f"{response} ~ 1"}}
    with pytest.raises(lssfit.DataError, match=r'`censoring` as \{"left": "crp", "right": "crp"\}'):
        lssfit.fit(table, **model)
    with pytest.raises(lssfit.DataError, match=r"has '>12\.0'.*as `right`"):
        lssfit.fit(table, **model, censoring={"left": "crp"})
    fitted = lssfit.fit(table, **model, censoring={"left": "crp", "right": "crp"})
    expected = lssfit.fit(flagged, **model, censoring={"left": "low", "right": "high"})
    assert fitted.summary.deviance == pytest.approx(expected.summary.deviance, rel=1e-9)
    scored = fitted.predict([{"crp": "<3"}, {"crp": 5}])["log_density"].tolist()
    rows = [{"crp": below, "low": 1, "high": 0}, {"crp": 5, "low": 0, "high": 0}]
    assert scored == pytest.approx(expected.predict(rows)["log_density"].tolist())
    assert len(fitted.fitted(table)) == 200


def test_only_the_strays_are_named_and_the_other_rows_are_scored(visits):
    model = lssfit.fit(visits, family="NO", formulas={"mu": "kg ~ age"})
    table = read("age;kg\n100,5;4,5\nN/A;5\n200,5;6\nlost;7\n300;8\n")[0]
    assert "but row 4 has 'lost'." in doubt("age", table.columns["age"])
    assert model.predict(table)["error"].notna().tolist() == [False, True, False, True, False]
    assert "`decimal`" in model.predict(read("age;kg\n1.234;4,5\n")[0])["error"][0]


def test_groups_typed_in_two_ways_are_named(visits):
    with pytest.raises(lssfit.DataError, match="'P 1' and 'p1'"):
        lssfit.fit(visits.assign(child=["P 1", "p1", "p2"] * 20), family="NO", formulas={"mu": "kg ~ random(child)"})
