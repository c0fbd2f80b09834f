import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calibad_core.data.reader import read_table
from calibad_core.export import csv_text, flagged_csv, scored_csv
from tests.tables import pumps, result_of


def parsed(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def written(frame):
    return parsed(b"".join(csv_text.csv_chunks(frame)))


@pytest.mark.parametrize(
    "cell", ["=1+1", "+SUM(A1)", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1", "-A1", "-1\n=2", "＝1"]
)
def test_formulas_become_text_in_cells_and_headers(cell):
    assert written(pd.DataFrame({cell: [cell], "x": [1]})) == [[f"'{cell}", "x"], [f"'{cell}", "1"]]


@pytest.mark.parametrize("cell", ["-5", "-1.5e-3", "+7", "-.5", "-5%", "-inf", "---", "007", "a=b"])
def test_numbers_and_markers_stay_as_they_are(cell):
    assert written(pd.DataFrame({"a": [cell], "b": [-2.5]}))[1] == [cell, "-2.5"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text('ab,;"\n\r\t é='), min_size=1), st.floats(allow_nan=False))
def test_cells_read_back(cells, number):
    rows = written(pd.DataFrame({"text": cells, "number": number}))[1:]
    assert [text.removeprefix("'") for text, _ in rows] == cells
    assert float(rows[0][1]) == number


def test_typed_columns_and_their_gaps_across_chunks(monkeypatch):
    monkeypatch.setattr(csv_text, "_CELLS_AT_ONCE", 1)
    frame = pd.DataFrame(
        {
            "id": pd.array([2**62 + 1, None], "int64[pyarrow]"),
            "when": pd.to_datetime(["2024-01-31 08:30", None]),
            "ok": [True, False],
            "x": [0.1, np.nan],
        }
    )
    first = [str(2**62 + 1), "2024-01-31 08:30:00", "True", "0.1"]
    assert written(frame)[1:] == [first, ["", "", "False", ""]]


VERDICT = ["distance", "stands_apart", "reason"]


def test_the_verdict_follows_its_rows_past_an_unscored_one():
    new = pumps(50, 1)
    new.loc[0, "flow"], new.loc[5, "flow"], new.loc[9, "flow"] = np.nan, 164, 9994
    scored = pd.read_csv(io.BytesIO(scored_csv(result_of(pumps(), new))))
    assert scored["stands_apart"].dropna().to_dict() == {5: "clearly", 9: "clearly"}
    assert scored.loc[5, "p_value"] == scored.loc[9, "p_value"]
    assert scored.loc[9, "distance"] > 50 * scored.loc[5, "distance"] > 0
    assert scored.loc[9, "reason"].startswith("Flow 9,994 is far above the usual")
    assert scored["reason"].notna().tolist() == (scored["is_anomaly"] == 1).tolist()


def test_every_row_and_column_is_kept_and_none_overwritten():
    table = pumps().assign(p_value="mine", note="also mine")
    table.loc[3, "flow"] = np.nan
    result = result_of(table)
    scored = pd.read_csv(io.BytesIO(scored_csv(result)))
    pd.testing.assert_frame_equal(scored[table.columns], table)
    assert list(scored.columns[-6:]) == ["p_value_new", "is_anomaly", "note_new", *VERDICT]
    assert np.array_equal(scored["p_value_new"].drop(3), result.p_values)
    assert np.array_equal(scored["is_anomaly"].drop(3), result.flagged)
    assert parsed(scored_csv(result))[4][-6:] == ["", "", "'flow' is empty", "", "", ""]


def test_flagged_rows_come_in_order_with_lines_and_decimal_points():
    table = pumps().assign(site="Côte")
    table.loc[0, "flow"], table.loc[7, "flow"] = np.nan, 400.5
    result = result_of(read_table(table.to_csv(index=False, sep=";", decimal=",")))
    data = flagged_csv(result)
    header, *rows = parsed(data)
    assert data.startswith(b"\xef\xbb\xbf")
    assert header == ["line", *table.columns, "p_value", "is_anomaly", *VERDICT]
    assert rows[0][:3] == ["9", "P7", "400.5"]
    assert [float(row[-5]) for row in rows] == sorted(result.p_values[result.flagged])
    assert len(parsed(flagged_csv(result_of(pumps(), level=0.0001)))) == 1
