import html
import re

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

from calibad_core.analysis import Settings, analyse
from calibad_core.analysis.inputs import chosen_rows, sample_table
from calibad_core.analysis.wording import headline
from calibad_core.data.reader import read_table
from calibad_core.export import figure_html, report_html
from calibad_core.export.report import result_panels
from tests.tables import MARKUP, QUICK, pumps, result_of


def words(page):
    body = page[page.index("<main>") : page.index("</main>")]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body.replace("</td>", " "))).split())


def test_the_report_holds_what_a_reader_needs():
    new = pumps(200, 1, faults=10)
    new.loc[0, "flow"], new.loc[20, "flow"] = 123.456, np.nan
    table = read_table("Pump survey\n" + new.to_csv(index=False, sep=";", decimal=","), "may.csv")
    result = result_of(pumps(600), table, new_label="fault", new_identifier="pump")
    text = words(report_html(result))
    for expected in (
        "".join(headline(result)),
        "3 P0 123.456",
        "Of 200 rows set aside",
        "1/601",
        "10 of 10",
        "1 row not used: 'flow' is empty (line 23)",
        "Left out line 1",
        "Smoothing (γ)0.1",
    ):
        assert expected in text


def test_built_in_data_keeps_its_credit():
    settings = Settings(data="penguins", **QUICK)
    result = analyse(settings, chosen_rows(sample_table(settings), settings))
    assert "Kristen Gorman" in words(report_html(result))


@pytest.mark.parametrize(
    "changes",
    [
        {"method": "knn"},
        {"columns": ("flow",), "log": ("flow",), "bounds": ((0, None),)},
        {"columns": ("day", "flow")},
        {"capping": "none", "level": 0.0001},
        {"loss": "beta", "cost": 0.3},
    ],
)
@pytest.mark.parametrize("rows", [12, 150])
def test_every_kind_of_result_has_a_report(changes, rows):
    result = result_of(pumps(rows).assign(day=pd.date_range("2024", periods=rows)), **changes)
    page = report_html(result)
    assert "".join(headline(result)) in words(page)
    assert page.count("<img data-figure") == (4 if rows == 12 else 5)


def test_names_and_cells_stay_text():
    table = pumps().rename(columns={"flow": MARKUP}).assign(pump="<img src=x>")
    result = result_of(read_table(table.to_csv(index=False), MARKUP))
    report = report_html(result)
    assert f"Unusual rows in {MARKUP}" in words(report)
    for page in (report, figure_html(result_panels(result)["p-values"])):
        ours = page.replace(get_plotlyjs(), "")
        assert "<img src=x" not in ours
        assert ours.count("</script>") == 2
