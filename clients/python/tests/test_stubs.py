"""A user's test with no applyd at all."""

import asyncio
from unittest.mock import create_autospec

import pytest
from support import config_map, deployment

import applyd
from applyd import Action, ErrorKind
from applyd.testing import make_outcome, make_result


def test_a_stub_returns_an_outcome_that_reads_like_a_real_one() -> None:
    client = create_autospec(applyd.AsyncClient, instance=True)
    client.apply.return_value = make_outcome(
        make_result(config_map(colour="red")),
        make_result(deployment(), Action.CREATED),
        not_ready_reason="web is rolling out",
        retry_after=2,
    )

    outcome = asyncio.run(client.apply([config_map(), deployment()]))
    assert (outcome.ready, outcome.retry_after, outcome.summary.created, outcome.summary.unchanged) == (False, 2, 1, 1)
    assert outcome.result("ConfigMap", "settings").object_as(dict)["data"] == {"colour": "red"}
    assert outcome.conditions() == [
        {"type": "Ready", "status": "False", "reason": "Progressing", "message": "web is rolling out"}
    ]
    assert make_outcome().ready


def test_a_stub_can_fail() -> None:
    client = create_autospec(applyd.Client, instance=True)
    failure = applyd.Failure(ErrorKind.CONFLICT, retryable=False, message="replicas are taken")
    client.apply.side_effect = applyd.ApplydError(failure, make_outcome(make_result(deployment(), Action.FAILED)))

    with pytest.raises(applyd.ApplydError) as caught:
        client.apply(deployment())
    outcome = caught.value.outcome
    assert (outcome.ready, outcome.conditions()[0]["reason"], outcome.summary.failed) == (False, "Conflict", 1)
