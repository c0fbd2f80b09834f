"""Encodings, workbooks, Parquet, files and limits."""

import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt

from calibad_core.common.errors import CalibadError
from calibad_core.data.reader import ReadOptions, limits, read_file, read_table

ROWS = [[datetime(1970, 1, 2 + i), 1.234 + i, 100 * i] for i in range(12)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


FRAME = pd.DataFrame(
    {
        "site": [f"Côte {i}, east" for i in range(12)],
        "day": pd.date_range("1970-01-08", periods=12),
        "flow": np.random.default_rng(0).normal(0, 2000, 12).round(2),
        "count": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 123_456_789_012],
    }
)
CSV = FRAME.to_csv(index=False)
RECORDS = FRAME.to_json(orient="records", date_format="iso")


def excel(**options):
    FRAME.to_excel(file := io.BytesIO(), index=False, **options)
    return file.getvalue()


def xls():
    book, day = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([FRAME.columns, *FRAME.itertuples(index=False)]):
        for place, cell in enumerate(cells):
            sheet.write(row, place, cell, *[day] * (place == 1))
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "csv": CSV.encode,
    "German": lambda: FRAME.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "American": lambda: FRAME.to_csv(index=False, quoting=1, date_format="%m/%d/%y"),
    "Unicode text": lambda: FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "Windows": lambda: CSV.replace("\n", "\r\n").encode("cp1252"),
    "printed": lambda: FRAME.assign(site="Le Havre").to_string(index=False),
    "gzip": lambda: gzip.compress(CSV.encode()),
    "zip": lambda: zipped({"d/": "", "d/a.csv": CSV, "__MACOSX/._a.csv": "?", "README": "?"}),
    "xlsx": excel,
    "xlsx, lower down": lambda: excel(startrow=3),
    "xlsx in a zip": lambda: zipped({"a.xlsx": excel()}),
    "ods": lambda: excel(engine="odf"),
    "xls": xls,
    "Parquet": FRAME.to_parquet,
    "JSON records": RECORDS.encode,
    "JSON from a service": lambda: json.dumps({"n": 12, "rows": json.loads(RECORDS)}, indent=1),
    "JSON columns": lambda: FRAME.to_json(date_format="iso"),
    "JSON lines in gzip": lambda: gzip.compress(RECORDS[1:-1].replace("},", "}\n").encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_one_table_saved_in_every_way(way):
    table = read_table(SAVED[way]())
    assert table.columns == tuple(FRAME.columns)
    assert table.numbers("day").values.tolist() == list(range(7, 19))
    assert table.numbers("flow").values.tolist() == FRAME["flow"].tolist()
    assert table.text("count").tolist() == FRAME["count"].astype(str).tolist()


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_a_packed_table_is_refused_by_its_unpacked_size(pack, monkeypatch):
    monkeypatch.setattr(limits, "PACKED_FILE_SIZE", limits.Limit(1, "MB once unpacked"))
    with pytest.raises(CalibadError, match="unpacked"):
        read_table(pack(b"1\n" * limits.MEGABYTE))


def test_one_far_off_cell_does_not_use_up_the_memory():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["BZZ1000000"] = 1, 2
    book.save(file := io.BytesIO())
    with pytest.raises(CalibadError, match="over the limit"):
        read_table(file.getvalue())


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *[(x, "Größe 温度") for x in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")],
        *[("cp1252", x) for x in ("Côte", "Größe", "Año", "Temp (°C)", "Coût €", "µg/m³", "Æblø")],
        ("utf-8", "\x1b[1mBold"),
        ("utf-8", "\x1b[1mBolder!"),
    ],
)
def test_encodings(encoding, name):
    assert read_table(f"{name},y\n1,2\n3,5\n".encode(encoding)).columns == (name, "y")


@pytest.mark.parametrize(
    ("own", "encoding", "name"),
    [("UTF-8", "cp1252", "Côte"), ("cp1250", "cp1250", "Łódź"), ("cp932", "cp932", "東京の気温")],
)
def test_the_older_code_page_is_the_computer_s_and_is_told(own, encoding, name, monkeypatch):
    monkeypatch.setattr("locale.getencoding", lambda: own)
    table = read_table(f"{name},y\n1,2\n3,5\n".encode(encoding))
    assert table.columns == (name, "y")
    ((text, setting),) = table.doubts
    assert (f"as {encoding}, which gives '{name}'" in text, setting) == (True, "encoding")


def test_valid_utf_8_is_never_read_as_an_older_code_page():
    table = read_table(FRAME.drop(columns="site").to_csv().replace(",-", ",−").encode())
    assert table.numbers("flow").values.tolist() == FRAME["flow"].tolist()


def test_the_encoding_can_be_given():
    data = "Łódź,y\n1,2\n".encode("cp1250")
    assert read_table(data, options=ReadOptions(encoding="cp1250")).columns[0] == "Łódź"
    with pytest.raises(CalibadError, match="not valid utf-8"):
        read_table(data, options=ReadOptions(encoding="utf-8"))


def test_a_workbook_opens_at_the_sheet_with_data():
    data = workbook(
        Notes=[["Read me"], ["Version", 2]],
        Data=[["Title"], [], ["when", "x", "y"], *ROWS, ["Total", None, 6600]],
    )
    table = read_table(data)
    assert (table.sheets, table.options.sheet) == (("Notes", "Data"), "Data")
    assert table.numbers("x").values == pytest.approx([row[1] for row in ROWS])
    assert table.numbers("when").values.tolist() == list(range(1, 13))
    assert [each.line for each in table.left_out] == [1, 2, 16]
    assert read_table(data, options=ReadOptions(sheet="Notes")).options.sheet == "Notes"
    with pytest.raises(CalibadError, match="Did you mean 'Data'"):
        read_table(data, options=ReadOptions(sheet="Dat"))


def test_stored_numbers_keep_their_value_beside_text_with_decimal_commas():
    table = read_table(workbook(Data=[["x"], [1.234], ["2,5"], ["1.000,5"], [3]]))
    assert table.numbers("x").values.tolist() == [1.234, 2.5, 1000.5, 3]


def test_parquet_keeps_types_and_digits():
    frame = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1, None], dtype="Int64"),
            "when": pd.to_datetime(["1970-01-02", None], utc=True),
            "cost": [Decimal("1.234"), Decimal("987.000")],
            "tags": [["a"], ["b", "c"]],
        }
    )
    table = read_table(frame.to_parquet())
    assert table.numeric_columns == ("id", "when", "cost")
    assert table.text("id").tolist() == [str(2**60 + 1), ""]
    assert table.numbers("when").reasons.tolist() == ["", "is empty"]
    assert table.numbers("cost").values.tolist() == [1.234, 987]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"x,y\n", "no rows"),
        (np.random.default_rng(0).bytes(2000), "not valid UTF-8"),
        (bytes(range(1, 128)) * 9, "not a table"),
        (lzma.compress(b"x\n1\n"), "compressed"),
        (gzip.compress(b"x\n1\n", mtime=0)[:-9], "damaged"),
        (zipped({"a.csv": "1", "b.csv": "2"}), "holds 'a.csv', 'b.csv'"),
        (b'[{"x": 1},\n{"x": 2},]', "Line 2 is not valid JSON"),
        (b'{"x": [1, 2], "y": [1]}', "no table"),
        (b"[" * 100_000, "no table"),
        (b"\xd0\xcf\x11\xe0", "damaged"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\0\0\0\0PAR1", "damaged"),
        (b"1," * 2001 + b"\n", "2,000 columns"),
        (b"1\n" * 5_002_000, "5,000,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_gets_one_clear_line(data, message):
    with pytest.raises(CalibadError, match=message):
        read_table(data)


def test_a_workbook_is_refused_by_its_unpacked_size(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_SIZE", limits.Limit(1, "MB once unpacked"))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2 * limits.MEGABYTE))
    with pytest.raises(CalibadError, match="unpacked"):
        read_table(file.getvalue())


def test_files(tmp_path):
    path = tmp_path / "my data.csv"
    with pytest.raises(CalibadError, match="no file"):
        read_file(path)
    with pytest.raises(CalibadError, match="folder"):
        read_file(tmp_path)
    path.write_text("x\n1\n")
    assert read_file(path).name == "my data.csv"
    with pytest.raises(CalibadError, match=r"cannot be opened|no file"):
        read_file(path / "inside")
    with path.open("wb") as file:
        file.truncate(201 * limits.MEGABYTE)
    with pytest.raises(CalibadError, match="200 MB"):
        read_file(path)


@pytest.mark.parametrize(
    "option",
    [{"decimal": ";"}, {"separator": "ab"}, {"header_line": -1}, {"encoding": "klingon"}],
)
def test_bad_options_are_refused(option):
    with pytest.raises(CalibadError):
        ReadOptions(**option)
