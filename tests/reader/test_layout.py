"""Separators, headers, footers and uneven rows in text files."""

import numpy as np
import pytest

from calibad_core.data.reader import ReadOptions, read_table

X = [1.5, 2.25, 30.5, 4.75, 5.5, 61.25, 7.5, 8.75, 9.5, 10.25, 11.5, 12.75]
Y = [31, 12, 45, 7, 88, 23, 54, 19, 66, 40, 72, 5]
ROWS = "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))
NAMED = "".join(f"site {chr(97 + i)},{x}\n" for i, x in enumerate(X))


def read(text, **options):
    return read_table(text.encode(), options=ReadOptions(**options))


def values(table, column):
    return table.numbers(column).values.tolist()


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("x,y\n" + ROWS, []),
        ("Quarterly report\n\nx,y\n" + ROWS, [1, 2]),
        ("Made in Leeds, by hand, in 2024\nx,y\n" + ROWS, [1]),
        ('# one, two\n# "three\nx,y\n' + ROWS, [1, 2]),
        ("# x,y\n" + ROWS, []),
        ("Station:,Leeds\nHeight:,120\nx,y\n" + ROWS, [1, 2]),
        ("Station,Leeds\nHeight,120\n,\nx,y\n" + ROWS, [1, 2, 3]),
        ("Height,120\nYear,2020\nx,y\n" + ROWS, [1, 2]),
        ("sep=,\nx,y\n" + ROWS, [1]),
        ("```csv\nx,y\n" + ROWS + "```\n", [1, 15]),
        ("x,y\nkg,m/s\n" + ROWS, [2]),
        ("x,y\n(stone),[furlong]\n" + ROWS, [2]),
        ("x,y\n---,---\n" + ROWS, [2]),
        ('"x","y"\n' + ROWS, []),
        ("Sizes,\nx,y\n" + ROWS, [1]),
        ("x,y\n\n" + ROWS + ",\n,\n", [2, 15, 16]),
        ("x,y\n" + ROWS + "Total,462\n", [14]),
        ("x,y\n" + ROWS + f",{sum(Y)}\n", [14]),
        ("x,y\n" + ROWS + "\nSource: the ledger\n", [14, 15]),
        (" x , y ,\n" + ROWS.replace("\n", ",\n"), []),
        (("x,y\n" + ROWS).replace(",", ";").replace(".", ","), []),
        (("x,y\n" + ROWS).replace(",", "\t").replace("\n", "\r"), []),
        (("x,y\n" + ROWS).replace(",", "|").replace("\n", "\r\r\n"), []),
        (("# x,y\n" + ROWS).replace(",", " "), []),
        (("x,y\n" + ROWS).replace(",", "   ").replace(".", ","), []),
    ],
)
def test_the_table_is_found_and_every_other_line_is_accounted_for(text, left_out):
    table = read(text)
    assert table.columns == ("x", "y")
    assert (values(table, "x"), values(table, "y")) == (X, Y)
    assert [each.line for each in table.left_out] == left_out


def test_a_file_without_a_header_keeps_its_first_row():
    table = read(NAMED)
    assert table.options.header_line == 0
    assert values(table, "column 2") == X


@pytest.mark.parametrize("names", ["2020,2021", "0,1", "10m,50m"])
def test_numbered_columns_are_a_header(names):
    table = read(names + "\n" + "".join(f"{x},{x / 7}\n" for x in X))
    assert table.columns == tuple(names.split(","))


def test_spaces_inside_cells_do_not_outvote_commas():
    assert values(read("Flat 3 road 4,25\nFlat 7 road 12,31\n"), "column 2") == [25, 31]


def test_missing_and_repeated_names_become_unique():
    assert read("a,a,,a (2)\n1,2,3,4\n5,6,7,8\n").columns == ("a", "a (3)", "column 3", "a (2)")


@pytest.mark.parametrize("cell", ["about 3", "pending", "NA", ""])
def test_a_bad_first_value_is_not_taken_for_a_header_or_units(cell):
    table = read(f"name,x\nfirst,{cell}\n" + NAMED)
    assert table.columns == ("name", "x")
    assert len(table.cells) == 13


def test_a_last_row_without_values_is_still_a_row():
    assert len(read("name,x\n" + NAMED + "site z,\n").cells) == 13


def test_a_category_called_average_is_not_a_footer():
    assert len(read("rating,x\nAverage,3\n" + NAMED + "Average,4\n").cells) == 14


def test_a_repeated_header_is_left_out():
    table = read(("x,y\n" + ROWS) * 2)
    assert values(table, "x") == X * 2
    assert table.left_out == ((14, "the header again", "x,y"),)


def test_lines_count_the_breaks_inside_quoted_cells():
    table = read('note,x\n"two\nlines, here",1\nplain,2\n')
    assert table.lines.tolist() == [2, 4]
    assert table.cells["note"][0] == "two\nlines, here"


def test_an_unclosed_quote_does_not_swallow_the_file():
    table = read('name,x\n"site,0.5\n' + NAMED)
    assert values(table, "x") == [0.5, *X]
    assert "quotation marks on line 2" in table.doubts[0].text


def test_a_row_with_a_separator_too_many_is_kept_but_not_read():
    table = read("x,y\n" + ROWS + "1,234.5,6\n3.5\n")
    assert np.isnan(table.numbers("y").values[-2:]).all()
    assert table.cells.iloc[-2].tolist() == ["1", "234.5", "6"]
    assert values(table, "x")[-1] == 3.5


def test_row_names_without_a_header_cell_do_not_shift_the_columns():
    table = read("x,y\n" + "".join(f"r{i},{row}\n" for i, row in enumerate(ROWS.split())))
    assert values(table, "x") == X


def test_aligned_text_with_gaps_and_spaces_in_names():
    towns = ["New York", "Leeds", "San Luis Obispo"] * 4
    rows = [f"{t:<17}{x:>9}{y:>7}" for t, x, y in zip(towns, X, Y, strict=True)]
    rows[4] = f"{'Leeds':<17}{'':>9}{88:>7}"
    table = read("\n".join([f"{'Town':<17}{'Body mass':>9}{'Age':>7}", *rows]))
    assert table.columns == ("Town", "Body mass", "Age")
    assert values(table, "Age") == Y
    assert table.numbers("Body mass").reasons[4] == "is empty"


def test_a_short_row_between_single_spaces_is_not_guessed_at():
    table = read(("x,y\n" + ROWS + "17\n").replace(",", " "))
    assert np.isnan(values(table, "x")[-1])


@pytest.mark.parametrize("header", ["", "Body mass\n"])
def test_one_pasted_column_with_decimal_commas(header):
    table = read_table(header + "\n".join(str(x).replace(".", ",") for x in X))
    assert values(table, table.columns[0]) == X


def test_a_blank_line_in_one_column_is_an_empty_cell():
    assert read("x\n1\n2\n\n4\n5\n6\n\n").numbers("x").reasons.tolist()[1:4] == ["", "is empty", ""]


def test_decisions_can_be_overridden():
    assert read("x,y\n" + ROWS, header_line=0).cells.iloc[0].tolist() == ["x", "y"]
    assert read("x,y\n" + ROWS, header_line=2).columns == ("1.5", "31")
    assert values(read(("x,y\n" + ROWS).replace(",", "~"), separator="~"), "y") == Y


def test_the_options_used_read_the_same_table_again():
    data = ("Title\n\nx;y\n" + ROWS.replace(",", ";")).encode("utf-16")
    table = read_table(data)
    assert table.options == ReadOptions(header_line=3, separator=";", encoding="utf-16")
    assert read_table(data, options=table.options).cells.equals(table.cells)
