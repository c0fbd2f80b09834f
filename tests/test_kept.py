import gc
import pickle
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from calibad_core import CalibadError, stand_apart
from calibad_core.common.kept import kept, kept_property
from calibad_core.data.dataset import select, table_from_frame
from calibad_core.export import report_html, story_html
from calibad_core.question import on_its_own, question_of
from tests.context.tables import series
from tests.tables import pumps, result_of


class Owner:
    runs = 0

    @kept
    def doubled(self, value):
        self.runs += 1
        time.sleep(0.02)
        if value < 0:
            raise CalibadError("Negative.")
        return [2 * value]

    @kept_property
    def six(self):
        self.runs += 1
        time.sleep(0.02)
        return [6]


@pytest.mark.parametrize("ask", [lambda owner: owner.doubled(3), lambda owner: owner.six])
def test_threads_that_ask_at_once_share_one_piece_of_work(ask):
    owner = Owner()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, [owner] * 8)) == [[6]] * 8
    assert owner.runs == 1


def test_work_is_done_again_only_for_other_inputs_and_a_refusal_is_kept_too():
    owner = Owner()
    assert [owner.doubled(x) for x in (1, 1, 2)] == [[2], [2], [4]]
    for _ in range(2):
        with pytest.raises(CalibadError):
            owner.doubled(-1)
    assert owner.runs == 3
    assert pickle.loads(pickle.dumps(owner)).doubled(2) == [4]


def test_one_session_s_verdict_does_not_block_another_s(monkeypatch):
    slow, quick = (question_of(select(table_from_frame(pumps(rows)))) for rows in (300, 50))
    has_begun, may_end = Event(), Event()

    def held_up(X):
        if len(X) == 300:
            has_begun.set()
            may_end.wait()
        return stand_apart(X)

    monkeypatch.setattr(on_its_own, "stand_apart", held_up)
    with ThreadPoolExecutor(2) as pool:
        try:
            pool.submit(lambda: slow.verdict)
            assert has_begun.wait(60)
            assert len(pool.submit(lambda: quick.verdict).result(60).distance) == 50
        finally:
            may_end.set()


@pytest.mark.parametrize("given", [(), ("t",)])
def test_what_is_kept_goes_with_its_result_and_needs_no_collector(given):
    result = result_of(series(), columns=("load",), given=given)
    assert report_html(result)
    assert story_html(result)
    held = [weakref.ref(each) for each in (result, result.fit, result.question)]
    gc.collect()
    gc.disable()
    try:
        del result
        assert [each() for each in held] == [None] * 3
    finally:
        gc.enable()
