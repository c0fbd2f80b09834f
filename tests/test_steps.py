import pickle
import time
from concurrent.futures import ThreadPoolExecutor

from calibad_core.steps import Step


def test_threads_that_ask_at_once_share_one_piece_of_work():
    step, runs = Step(), []

    def work():
        runs.append(1)
        time.sleep(0.05)
        return object()

    with ThreadPoolExecutor(8) as pool:
        values = set(pool.map(lambda _: step.get("inputs", work), range(8)))
    assert len(values) == len(runs) == 1


def test_a_pickled_step_keeps_its_value():
    step = Step()
    step.put("inputs", 7)
    assert pickle.loads(pickle.dumps(step)).get("inputs", lambda: 0) == 7
