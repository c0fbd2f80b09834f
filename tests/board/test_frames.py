import json

import numpy as np
import pytest

from calibad_core.board import BoardState, Frame, pack
from calibad_core.board.link import view_from_query, view_to_query
from calibad_core.plots import Axis, density_view
from tests.plots.scenes import normal_rows, normal_scene


def unpack(content):
    length = int.from_bytes(content[:8], "little")
    header, arrays = json.loads(content[8 : 8 + length]), {}
    start = 8 + length
    for name, shape in header["arrays"]:
        start += -start % 8
        kind = "<f4" if len(shape) == 2 else "<f8"
        arrays[name] = np.frombuffer(content, kind, np.prod(shape), start).reshape(shape)
        start += arrays[name].nbytes
    return header["tree"], arrays


def message(client, *events, dragging=False):
    return {"client": client, "events": list(events), "dragging": dragging}


def test_arrays_travel_whole_and_once():
    field, days = np.arange(9.0).reshape(3, 3).T, np.array(["1970-01-03"], "datetime64[ms]")
    value = {"a": field, "b": field.copy(), "far": np.array([1e15 + 1]), "days": days}
    held = set()
    tree, arrays = unpack(pack(value | {"rest": [np.nan, np.float32(2), np.int64(3)]}, held))
    assert tree["a"] == tree["b"]
    assert tree["rest"] == [None, 2, 3]
    found = {name: arrays[tree[name]["array"]].tolist() for name in ("a", "far", "days")}
    assert found == {"a": field.tolist(), "far": [1e15 + 1], "days": [2]}

    tree, arrays = unpack(pack({"a": field, "new": field + 1}, held))
    assert list(arrays) == [tree["new"]["array"]]
    assert held == {tree[name]["array"] for name in tree}


def test_an_event_counts_once_even_after_another_client_has_spoken():
    state, event = BoardState(), {"id": 1, "kind": "value", "name": "level", "value": 0.1}
    assert state.receive(message("old", event)).moved == {"level"}
    assert state.receive(message("new", event | {"value": 0.2}, dragging=True)).dragging
    assert not state.receive(message("old", event)).settled
    assert state.values == {"level": 0.2}


def test_a_zoom_ends_with_its_axes():
    state, rows = BoardState(zoom=(0, 1, 0, 1)), normal_rows(2)
    scenes = [
        normal_scene(rows),
        normal_scene(rows, 0.2),
        normal_scene(rows, axes=(Axis("a"),) * 2),
    ]
    zooms = [Frame([density_view(scene)]).describe(state)["view"]["zoom"] for scene in scenes]
    assert zooms == [(0, 1, 0, 1), (0, 1, 0, 1), None]


def test_a_view_comes_back_from_its_link():
    places = {"probe": (1e15 + 2, -1e-9), "zoom": (0.0, 1.0, -3.5, 2.0), "turn": (-20.0, 45.0)}
    state, copy = (
        BoardState(looks={"density": "Slice"}, cut=(0.0, 0.0, 1.0, 1.0), **places),
        BoardState(),
    )
    assert view_from_query(copy, view_to_query(state), [(0, 1e15), (0, 1)]) == []
    assert copy == state
    assert view_to_query(BoardState(looks={"density": "Map"})) == {}


@pytest.mark.parametrize(
    "parameter",
    [
        "probe=1",
        "probe=nan_1",
        "probe=1e99_1",
        "zoom=1_0_0_1",
        "zoom=a_b",
        "density=cube",
        "turn=",
    ],
)
def test_nonsense_in_a_link_is_named(parameter):
    state, (name, text) = BoardState(), parameter.split("=")
    assert view_from_query(state, {name: text}, [(0, 1), (0, 1)]) == [name]
    assert state == BoardState()
