"""No row is dropped and no column renamed on a guess, unless a doubt names the line."""

import csv
import io
import re

import numpy as np
import pytest

from calibad_core.data.reader import ReadOptions, read_table

RANDOM = np.random.default_rng(0)
FLOW, HEAD = (
    RANDOM.normal(20, 3, 24).round(2).tolist(),
    RANDOM.normal(190, 25, 24).round(1).tolist(),
)


def text(form, first=0, last=24):
    lines = (form.format(i=i + 1, f=FLOW[i], h=HEAD[i], y=1990 + i) for i in range(first, last))
    return "\n".join(lines) + "\n"


def read(content, **options):
    return read_table(content.encode(), options=ReadOptions(**options))


def values(table, column):
    found = table.numbers(column).values
    return found[~np.isnan(found)].tolist()


def doubts(table):
    return " ".join(doubt.text for doubt in table.doubts)


NAMED, PLAIN = "name,flow,head\n" + text("pump {i},{f},{h}"), text("{f},{h}")
ALIGNED = text("{y:>6}{f:>8.2f}{h:>8.1f}")


@pytest.mark.parametrize(
    "content",
    [
        "order,flow\n" + text("# {i},{f}"),
        "order,flow\n" + text("#{i},{f}"),
        "user,flow\n" + text("@u{i},{f}"),
        "#,flow\n" + text("{i},{f}"),
        "day,flow\n" + text("day {i}:,{f}"),
        "id,flow,head,remark\n" + text("{i},{f},{h}"),
        "flow,head\n" + text("{f},{h},{i}.5"),
        "id,flow\n" + text("{i},{f},{h}"),
        "name,flow\n" + text("p{i},{f},{h}"),
        "flow head\n" + text('"{i}" {f} {h}'),
        "part,flow,head\n" + text('"pipe 4\\" wide, grey {i}",{f},{h}'),
        "part,flow,head\n" + text('"pipe {i}, 4\\"",{f},{h}'),
        "path,flow,head\n" + text('"C:\\a, b\\",{f},{h}'),
        "part,flow,head\n" + text('pipe 4" wide,{f},{h}'),
        "# export\nagency\tday\tflow\n5s\t10d\t8n\n" + text("XX\t2024-03-{i:02}\t{f}"),
        "site,flow,head\n,-,-\n" + text("p{i},{f},{h}"),
        "t,flow\n" + text("{i},{f}", 0, 9) + "\nsensor,offline\n" + text("{i},{f}", 9),
        "kind,flow\n" + text("r{i},pump,{f}"),
        "site,flow,head\nstring,float,double\n" + text("p{i},{f},{h}"),
        '"TOA5","CR1000","1","2"\n"when","n","flow","head"\n"TS","RN","l/s","m"\n"","","Avg","Smp"\n'
        + text('"2024-03-{i:02}",{i},{f},{h}'),
        "#YY flow head\n#yr m/s hPa\n" + text("{y} {f} {h}"),
        "% made in spring, summer, and winter\n% by us\nflow,head\n" + PLAIN,
        "Hill station\nBlank readings are shown as dashes below.\n  year    flow    head\n"
        "          degC   hours\n" + ALIGNED,
        "Readings from Leeds\n  year    flow    head\n" + ALIGNED,
        "Data from 1990 to 2013, by the hill station\nyear flow head\n" + text("{y} {f} {h}"),
        "# Monthly readings\n#         flow  peak head\n" + ALIGNED,
        "#  year   flow    head\n" + ALIGNED,
        "Station,Leeds\nHeight,120\nYear,2020\nname,flow\n" + text("site {i},{f}"),
        "Height,120\nYear,2020\n\nname,flow\n" + text("site {i},{f}"),
        "Made in Leeds, by hand, in spring\nname,flow,head\n" + text("p{i},{f},{h}"),
        "Pump readings\nflow\n" + text("{f}"),
        ",Inlet,\nname,flow,head\n" + text("p{i},{f},{h}"),
        "flow\n" + text("{f}", 0, 9) + "\nerror\n" + text("{f}", 9),
        "flow\nbroken\n" + text("{f}"),
        "flow\n" + text("{f}", 0, 1) + "\nSensor off\n" + text("{f}", 1),
        "name,flow\n" + text("p{i},{f}", 0, 9) + "\nMary Ann,broken\n" + text("p{i},{f}", 9),
        "flow,head\n" + text("{f},{h}", 0, 9) + "\nerror,error\n" + text("{f},{h}", 9),
        "flow,head\n" + text("{f},{h}", 0, 9) + "\nhead,flow\n" + text("{h},{f}", 9),
        "n,flow,head\n" + text("{i},{f},{h}", 0, 9) + "flow,n\n" + text("{f},{i}", 9),
        "flow,head\nkg,m\n" + text("{f},{h}", 0, 9) + "flow,head\nkg,m\n" + text("{f},{h}", 9),
        "key\tflow\n" + text("k{i}\t{f} b", 0, 4) + text("k{i}\t{f} ep", 4, 6) + text("k\t{f}", 6),
        "| name | flow |\n|---|---|\n" + text("| p{i} | {f} |"),
        NAMED + "Exported:,2024-01-01\nThese figures are provisional and may yet be revised\n",
    ],
    ids=lambda content: content[:30],
)
def test_every_reading_arrives_under_its_name(content):
    assert values(read(content), "flow") == FLOW


@pytest.mark.parametrize(
    "header",
    ["2021,2020,2019", "1990,2000,2015", "400,410,420", "2024-01,2024-02,2024-03", "1,2,3"],
)
@pytest.mark.parametrize("title", ["", "Sales by region,,,\n", "Sales\n\n"])
def test_numbers_and_dates_can_be_names(header, title):
    table = read(f"{title}region,{header}\n" + text("R{i},{f},{h},{f}"))
    assert table.columns == ("region", *header.split(","))


def test_a_wild_first_row_is_no_header():
    assert values(read("R0,2020,2021\n" + text("R{i},{f},{h}")), "column 2") == [2020, *FLOW]
    assert values(read("2020\n" + text("{f}")), "column 1") == [2020, *FLOW]


@pytest.mark.parametrize("name", ["Max", "Total", "Mean", "Min", "Subtotal", "Count", ""])
def test_a_row_that_is_no_statistic_is_kept_whatever_its_name(name):
    table = read(f"{NAMED}{name},230,900\n")
    assert values(table, "flow") == [*FLOW, 230]
    assert ("Line 26 is named" in doubts(table)) == bool(name)


@pytest.mark.parametrize(
    ("name", "statistic"),
    [
        *[(name, sum) for name in ("Total", "Grand total:", "Summe", "Yhteensä", "")],
        *[("Average", np.mean), ("Median", np.median), ("MAX", max), ("Count", len)],
        ("Std. dev.", lambda x: np.std(x, ddof=1)),
    ],
)
def test_a_row_that_is_its_statistic_is_left_out(name, statistic):
    table = read(f"{NAMED}{name},{statistic(FLOW):.2f},{statistic(HEAD):.1f}\n")
    assert values(table, "flow") == FLOW
    assert table.left_out[0][:2] == (26, "totals or another summary")


def test_subtotals_are_sums_of_their_own_groups():
    north, south = text("p{i},{f}", 0, 9), text("p{i},{f}", 9)
    table = read(
        f"name,flow\n{north}North Total,{sum(FLOW[:9]):.2f}\n{south}South Total,"
        f"{sum(FLOW[9:]):.2f}\nGrand Total,{sum(FLOW):.2f}\nMean,{np.mean(FLOW):.1f}\n"
    )
    assert values(table, "flow") == FLOW


def test_initials_are_no_statistics():
    assert not read(NAMED + "N Wagner,24,24.5\nSD Hope,3,4\n").doubts


def test_of_two_tables_the_longer_is_read_and_the_other_named():
    content = "a,b\n" + text("{h},{f}", 0, 12) + "\nflow,head\n" + PLAIN
    table = read(content)
    assert values(table, "flow") == FLOW
    assert re.search("lines 2–13.*two tables", doubts(table))
    first = read(content, header_line=1)
    assert values(first, "a") == HEAD[:12]
    assert "lines 16–39" in doubts(first)


@pytest.mark.parametrize(
    ("content", "doubt"),
    [
        ("flow,head\n" + text("{f},{h},{i}.5"), "line 1 has 2 names for 3 columns"),
        ("peak flow head\n" + text("{f} {h}"), "3 names for 2 columns, so the columns are num"),
        ("flow,head\n# 1.5,2\n" + PLAIN, "line 2, which could be data"),
        (NAMED + '"a,1,2\nb,3,4\nc",5,6\n', "lines 27–28 part of the row above"),
        (NAMED + '"a,1,2\nb,3,4\n', "quotation marks on line 26"),
        ("nm,400.5,402.1\n" + text("s{i},{f},{h}"), "Line 1 is read as a row"),
        ("2020,2021\n" + PLAIN, "Line 1 is taken as the column names"),
    ],
)
def test_a_guess_is_told_with_its_line(content, doubt):
    assert doubt in doubts(read(content))


def test_names_under_a_merged_cell_are_joined():
    table = read("Site,Inlet,,Outlet,\n,flow,head,flow,head\n" + text("s{i},{f},{h},{h},{f}"))
    assert table.columns == ("Site", "Inlet flow", "Inlet head", "Outlet flow", "Outlet head")


def test_an_ordinary_report_raises_no_doubt():
    footer = f"Total,{sum(FLOW):.2f},{sum(HEAD):.1f}\n\nSource: the ledger\n"
    assert not read(f"Pump report,,\nHeight:,120,\n,,\n{NAMED}{footer}").doubts


AWKWARD_NAMES = ["Max", "Total", "Min", "Mean", "# 4", "#7", "NA", "", "name", "N", "Sum:", "% up"]
AWKWARD_NAMES += ["Note: see below", 'a "b", c', "Subtotal", "// x", "2020", "@me", "kg", "x0"]
STRAY_WORDS = ["error", "", "NA", "MM", "off", "kg", "x0", "about 3", "Total", "sensor was down"]
FOOTERS = [["Source: the ledger"], [], ["End"], ["Rows:", "12"], ["# done"], ["Total", "1", "2"]]


def messy_table(random):
    """Its text, and the line and cells of each data row that has a reading."""

    def pick(options):
        return options[random.integers(len(options))]

    width, has_names, decimals = random.integers(1, 4), random.random() < 0.6, pick([0, 2])
    lines = pick([[], [], [["Report"], []], [["# a comment"]], [["Height:", "120"]]]).copy()
    if random.random() < 0.8:
        lines.append(["name"] * has_names + [f"x{place}" for place in range(width)])
    data = {}
    for row in range(random.integers(3, 30)):
        if random.random() < 0.08:
            lines.append(pick([[], [pick(STRAY_WORDS)]]))
        name = pick(AWKWARD_NAMES) if random.random() < 0.2 else f"site {row}"
        numbers = [f"{x:.{decimals}f}" for x in random.normal(20, 5, width)]
        cells = [pick(STRAY_WORDS) if random.random() < 0.1 else x for x in numbers]
        lines.append([name] * has_names + cells)
        if set(cells) & set(numbers):
            data[len(lines)] = lines[-1]
    lines += [pick(FOOTERS) for _ in range(random.integers(3))]
    csv.writer(file := io.StringIO(), delimiter=pick(",;\t")).writerows(lines)
    return file.getvalue(), data


def lines_named(table):
    named = set()
    for found in re.findall(r"(?i)lines? ((?:[0-9–]+(?:, )?)+)", doubts(table)):
        for ends in (run.split("–") for run in found.strip(", ").split(", ")):
            named.update(range(int(ends[0]), int(ends[-1]) + 1))
    return named


def lost_rows(seed):
    content, data = messy_table(np.random.default_rng(seed))
    table = read(content)
    cells = dict(zip(table.lines.tolist(), table.cells.to_numpy().tolist(), strict=True))
    read_back = {
        x for x in data if "|".join(cells.get(x, [])).strip("|") == "|".join(data[x]).strip("|")
    }
    return sorted(data.keys() - read_back - lines_named(table))


@pytest.mark.slow
def test_every_data_row_is_read_back_or_named_in_a_doubt():
    assert not {seed: lost for seed in range(300) if (lost := lost_rows(seed))}
