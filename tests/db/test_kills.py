import os
import random

import pytest

from benchmarks.fault_scenarios import SCENARIOS, Scenario
from benchmarks.faults import Trial
from benchmarks.writers import write_at_once
from tests.db.logs import add, rod

pytestmark = pytest.mark.skipif(os.name != "posix", reason="victims are forked")


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_a_kill_loses_and_doubles_nothing(scenario, tmp_path):
    assert Trial(scenario, tmp_path).run(round(15 * scenario.share), random.Random(1)).faults == []


def test_the_trial_notices_a_step_that_is_not_safe_to_repeat(tmp_path):
    def careless(workspace):
        with workspace.log() as log:
            add(log, [rod()])

    trial = Trial(Scenario("careless", [careless]), tmp_path)
    assert "Doubled or half-written after the next run: results." in trial.faults(trial.interrupt(None))


def test_the_trial_notices_a_result_that_was_acknowledged_too_soon(tmp_path):
    parent = os.getpid()

    def hasty(workspace):
        if os.getpid() == parent:  # the victim says that it has recorded, and has not
            with workspace.log() as log:
                add(log, [rod()], "book.csv")

    trial = Trial(Scenario("hasty", [hasty]), tmp_path)
    assert "Lost after the kill: results." in trial.faults(trial.interrupt(None))


def test_eight_writers_all_get_their_turn(tmp_path):
    outcome = write_at_once(tmp_path, each=3)
    assert (outcome.acknowledged, outcome.lost, outcome.doubled, outcome.problems) == (44, 0, 0, [])
