"""The test support, as its users meet it."""

import socket
import sys

import pytest
from support import config_map, deployment, eventually, fails, running, sidecar

import applyd
from applyd import ErrorKind, ReadyState
from applyd.testing import FakeCluster


def test_an_outcome_has_the_readiness_at_the_end_of_the_wait(applyd_fake):
    with fails(ErrorKind.NOT_READY) as caught:
        for event in applyd_fake.client.apply_events(deployment(), wait=60):
            if isinstance(event, applyd.Result):
                assert event.readiness.state is ReadyState.IN_PROGRESS
                applyd_fake.mark_failed(deployment(), "no such image")
    assert caught.value.outcome.result("Deployment", "web").readiness.state is ReadyState.FAILED


def test_drift_names_what_others_added(applyd_fake):
    applyd_fake.client.apply(config_map(theirs="1"), field_manager="user")
    (drift,) = applyd_fake.client.apply(config_map(ours="2"), report_drift=True).drift
    assert drift.fields == (applyd.OwnedField(".data.theirs", applyd.FieldManager("user", "Apply", "")),)


def test_an_empty_manager_extracts_the_owners_alone(applyd_fake):
    applyd_fake.client.apply(config_map(ours="2"))
    extracted = applyd_fake.client.extract(config_map(), field_manager="")
    assert [owned.path for owned in extracted.owners] == [".data.ours"]
    with pytest.raises(ValueError, match="only the owners"):
        extracted.object_as(dict)


def test_a_reset_empties_the_cluster(applyd_fake):
    applyd_fake.client.apply(deployment())
    applyd_fake.reset()
    with fails(ErrorKind.NOT_FOUND):
        applyd_fake.mark_ready(deployment())


def test_flags_are_passed_on_and_the_shells_variables_are_not(monkeypatch):
    monkeypatch.setenv("APPLYD_CONTEXT", "production")
    with FakeCluster(flags=["--max-objects", "1"]) as fake:
        assert fake.client.info().limits.max_objects == 1
    assert not fake.kubeconfig.parent.exists()


def test_a_call_past_the_limit_is_too_large_and_not_retryable():
    with FakeCluster(flags=["--max-call-bytes", "1KiB"]) as fake:
        for size in 2**11, 2**23:
            with fails(ErrorKind.TOO_LARGE) as caught:
                fake.client.apply(config_map(text="x" * size))
            assert not caught.value.retryable


def test_a_socket_path_is_not_read_as_a_url(socket_folder):
    endpoint = f"unix://{socket_folder}/a b%41?#é.sock"
    with sidecar("--fake", "--listen", endpoint), applyd.Client(endpoint=endpoint) as client:
        assert client.info().fake


def test_a_failed_start_says_why(monkeypatch):
    with pytest.raises(RuntimeError, match="--no-such-flag"):
        FakeCluster(flags=["--no-such-flag"])
    monkeypatch.setenv("APPLYD_BIN", "no-such-applyd")
    with pytest.raises(FileNotFoundError, match="put applyd on PATH, or its path in APPLYD_BIN"):
        FakeCluster()


def test_applyd_stops_when_the_test_run_is_killed(socket_folder, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(socket_folder))
    program = "from applyd.testing import FakeCluster; fake = FakeCluster(); print(fake.endpoint, flush=True); input()"
    with running(sys.executable, "-c", program) as (run, endpoint):

        def listens():
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(endpoint.removeprefix("unix://")) == 0

        assert listens()
        run.kill()
        eventually(lambda: not listens())
