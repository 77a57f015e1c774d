from types import SimpleNamespace

import pytest

from fmsam.training import threads as module


@pytest.mark.parametrize(
    ("cores", "pace_on_all", "expected"),
    [(4, 0.1, {4}), (1.2, 2.0, {1, 4}), (3, 0.1, {3, 4})],
    ids=["idle", "crowded", "not helped"],
)
def test_threads_are_given_up_only_while_that_is_faster(monkeypatch, cores, pace_on_all, expected):
    machine = SimpleNamespace(threads=4, clock=0.0, used=0.0)
    clocks = SimpleNamespace(monotonic=lambda: machine.clock, process_time=lambda: machine.used)
    monkeypatch.setattr(module, "time", clocks)
    monkeypatch.setattr(module.torch, "get_num_threads", lambda: machine.threads)
    monkeypatch.setattr(module.torch, "set_num_threads", lambda n: setattr(machine, "threads", n))
    threads, seen = module.Threads(), set()
    for _ in range(1000):
        seen.add(machine.threads)
        pace = pace_on_all if machine.threads == 4 else 0.2
        machine.clock += pace
        machine.used += pace * min(cores, machine.threads)
        threads.after_step()
    assert seen == expected
    assert machine.clock < 1.15 * 1000 * min(pace_on_all, 0.2)
