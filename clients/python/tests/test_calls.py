"""What goes over the wire and how calls end, against a scripted server that can do what applyd never would."""

import asyncio
import json
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from types import SimpleNamespace

import grpc
import pytest
from opentelemetry.sdk.trace import TracerProvider
from support import STYLES, config_map, fails

import applyd
from applyd import ErrorKind
from applyd.v1 import (
    apply_pb2,
    diff_pb2,
    error_pb2,
    finalize_pb2,
    info_pb2,
    manifest_pb2,
    result_pb2,
    service_pb2_grpc,
    watch_pb2,
)
from applyd.v1.apply_pb2 import ApplyResponse

DONE = ApplyResponse(summary={"ready": True})
NEW_FEATURES = """adopt_one after block_owner_deletion events failed_when finalizer grow_claims helm_hooks
    prune_blockers_first prune_previous prune_when_ready readiness_rules ready_when reads record_events restart_on
    run_once take_over watch_fields"""
OPTION_ANNOTATIONS = """after ready-when failed-when run-once restart-on grow-claims retain create-only keep-live
    watch-fields"""


class Script(service_pb2_grpc.ApplyServiceServicer):
    def __init__(self):
        self.events = [DONE]
        self.then = lambda context: None
        self.requests = []
        self.infos = 0
        self.features = ["apply", "diff", "novelty"]
        self.called = threading.Event()
        self.ended = threading.Event()

    def Apply(self, request, context):  # noqa: N802
        self.requests.append(request)
        self.metadata = dict(context.invocation_metadata())
        self.time_remaining = context.time_remaining()
        context.add_callback(self.ended.set)
        self.called.set()
        yield from self.events
        self.then(context)

    def GetInfo(self, request, context):  # noqa: N802
        self.infos += 1
        return info_pb2.GetInfoResponse(features=self.features)

    def Finalize(self, request, context):  # noqa: N802
        self.requests.append(request)
        context.abort(grpc.StatusCode.UNIMPLEMENTED, "")

    Watch = Finalize


@pytest.fixture
def script(monkeypatch):
    script = Script()
    server = grpc.server(ThreadPoolExecutor(2))
    service_pb2_grpc.add_ApplyServiceServicer_to_server(script, server)
    monkeypatch.setenv("APPLYD_ENDPOINT", f" localhost:{server.add_insecure_port('127.0.0.1:0')}\n")
    server.start()
    yield script
    server.stop(None).wait()


@pytest.fixture(params=STYLES)
def client(request, script):
    with STYLES[request.param](field_manager="operator") as client:
        yield client


def test_every_option_reaches_the_request(client, script):
    flags = ["force", "dry_run", "adopt", "preflight", "return_objects", "always_send", "helm_hooks", "record_events"]
    plain = {"report_drift": True, "namespace": "shop", "field_manager": "other", **dict.fromkeys(flags, True)}
    plain |= {"block_owner_deletion": True, "finalizer": "example.com/cleanup"}
    own = {"subresource": "scale", "observed_resource_version": "7", "source": "f"}
    own |= {"after": ["Job/a"], "restart_on": ["Secret/b"], "ready_when": "self.up", "failed_when": "self.down"}
    own |= {"watch_fields": [".status"]}
    own |= dict.fromkeys(["create_only", "retain", "run_once", "grow_claims", "adopt"], True)
    pruning = {"set_name": "set", "allow_empty": True, "when_ready": True, "blockers_first": True}
    recreate = applyd.Recreate(orphan_dependents=True)
    script.features = NEW_FEATURES.split()
    client.apply(
        [
            None,
            [applyd.item("text", keep_live=".a", yield_fields=[".b"], force_fields=[".c"], recreate=recreate, **own)],
        ],
        owner={
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": "p", "uid": "u", "resourceVersion": "9", "generation": 3},
        },
        prune=applyd.Prune(previous=[applyd.PreviousSet(field_manager="old", set_name="former")], **pruning),
        readiness_rules=[applyd.ReadinessRule("Lamp", ready_when="self.on", failed_when="self.broken")],
        reads=[
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "found", "resourceVersion": "5"}},
            None,
            applyd.ObjectRef("v1", "Secret", "absent"),
        ],
        migrate_from="kubectl*",
        take_over=applyd.TakeOver(managers="former", kinds=["Secret"]),
        events=[applyd.OwnerEvent("Odd", "it is odd", warning=True)],
        wait=1.5,
        diff="none",
        required_features="patch",
        **plain,
    )
    names = {".a": "FIELD_POLICY_KEEP_LIVE", ".b": "FIELD_POLICY_YIELD", ".c": "FIELD_POLICY_FORCE"}
    rules = [{"path": path, "policy": policy} for path, policy in names.items()]
    features = f"""adopt always_send create_only diff dry_run force migrate_from observed_resource_version owner patch
        preflight prune recreate report_drift retain return_objects rules subresource wait {NEW_FEATURES}"""
    (request,) = script.requests
    assert request == apply_pb2.ApplyRequest(
        manifests=[
            {"content": "text", "rules": rules, "recreate": {"enabled": True, "orphan_dependents": True}, **own}
        ],
        owner={"api_version": "v1", "kind": "Pod", "name": "p", "uid": "u"},
        prune={"enabled": True, "previous": [{"field_manager": "old", "set_name": "former"}], **pruning},
        readiness_rules=[{"kind": "Lamp", "ready_when": "self.on", "failed_when": "self.broken"}],
        reads=[
            {"api_version": "v1", "kind": "Secret", "name": "found", "resource_version": "5"},
            {"api_version": "v1", "kind": "Secret", "name": "absent"},
        ],
        migrate_from=["kubectl*"],
        take_over={"managers": ["former"], "kinds": ["Secret"]},
        events=[{"reason": "Odd", "message": "it is odd", "warning": True}],
        wait=timedelta(seconds=1.5),
        diff=diff_pb2.DIFF_DETAIL_NONE,
        owner_generation=3,
        required_features=sorted(features.split()),
        **plain,
    )
    assert len(request.ListFields()) == len(apply_pb2.ApplyRequest.DESCRIPTOR.fields)
    assert len(request.manifests[0].ListFields()) == len(manifest_pb2.Manifest.DESCRIPTOR.fields)


def test_a_call_that_needs_nothing_new_asks_nothing(client, script):
    retained = applyd.item("annotations: {applyd.io/retained-by: a}", retain=True)
    client.apply(retained, prune=applyd.Prune(set_name="set"), adopt=True)
    assert (script.infos, script.requests[0].required_features) == (0, ["adopt", "diff", "prune", "retain"])


@pytest.mark.parametrize("key", OPTION_ANNOTATIONS.split())
def test_an_older_server_never_gets_an_annotation_that_it_would_ignore(client, script, key):
    annotated = {**config_map(), "metadata": {"name": "a", "annotations": {f"applyd.io/{key}": "true"}}}
    for call in client.apply, client.delete:
        with fails(ErrorKind.UNSUPPORTED) as caught:
            call(annotated)
        assert 'lacks "option_annotations"' in str(caught.value)
    assert script.requests == []


def test_the_watch_fields_annotation_also_requires_its_own_feature(client, script):
    script.features = ["option_annotations"]
    with fails(ErrorKind.UNSUPPORTED) as caught:
        client.apply("annotations: {applyd.io/after: Job/a, applyd.io/watch-fields: .status}")
    assert 'lacks "watch_fields"' in str(caught.value)


def test_a_watch_of_an_older_server_is_unsupported(client):
    watch = client.watch()
    for call in watch.wait_until_synced, lambda: next(watch):
        with fails(ErrorKind.UNSUPPORTED) as caught:
            call()
        assert "upgrade it" in str(caught.value)


def test_the_condition_is_the_servers_unless_the_call_breaks_after_it(client, script):
    condition = {"type": "Ready", "status": "False", "reason": "Novel", "message": "as the server says"}
    script.events = [ApplyResponse(summary={"condition": condition, "waiting": 2, "warnings": ["no Events"]})]
    outcome = client.apply(config_map())
    assert (outcome.conditions(), outcome.summary.waiting, outcome.summary.warnings) == ([condition], 2, ("no Events",))

    script.then = lambda context: context.abort(grpc.StatusCode.INTERNAL, "broken")
    with fails(ErrorKind.UNAVAILABLE) as caught:
        client.apply(config_map())
    assert caught.value.outcome.conditions()[0]["reason"] == "Unavailable"


def test_an_older_server_sends_no_condition_and_the_outcome_still_has_one(client, script):
    outcome = client.apply(config_map())
    assert outcome.summary.condition is None
    assert outcome.conditions() == [{"type": "Ready", "status": "True", "reason": "Ready", "message": ""}]


def test_every_option_reaches_a_finalize_and_a_server_without_it_is_too_old(client, script):
    options = {"field_manager": "other", "namespace": "shop", "dry_run": True, "allow_data_loss": True}
    options["finalizer"] = "example.com/cleanup"
    script.features = ["finalizer"]
    with fails(ErrorKind.UNSUPPORTED) as caught:
        client.finalize(config_map(), **options)
    assert (caught.value.retryable, "upgrade it" in str(caught.value)) == (False, True)
    owner = {"api_version": "v1", "kind": "ConfigMap", "name": "settings"}
    assert script.requests == [
        finalize_pb2.FinalizeRequest(owner=owner, required_features=["dry_run", "finalizer", "owner"], **options)
    ]


def test_a_server_that_ignores_required_features_is_asked_about_new_ones(client, script):
    for call in client.apply, client.delete, client.finalize, client.extract:
        with fails(ErrorKind.UNSUPPORTED) as caught:
            call(config_map(), required_features=["teleport"])
        assert 'lacks "teleport"' in str(caught.value)
    assert (script.infos, script.requests) == (4, [])
    client.apply(config_map(), required_features=["novelty"])
    assert (script.infos, script.requests[0].required_features) == (5, ["diff", "novelty"])


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        (config_map(), {"dryrun": True}, "unexpected keyword argument 'dryrun'"),
        (config_map(), {"prune": "false"}, "expected a bool or applyd.Prune"),
        (config_map(), {"wait": True}, "wait takes seconds"),
        (config_map(), {"diff": "all"}, "diff must be one of none, fields, unified"),
        (config_map(), {"wait": -90}, "cannot be negative"),
        (config_map(), {"owner": "kind: Pod"}, "one JSON object here, not YAML"),
        (config_map(key=b"aGk="), {}, "may or may not be base64"),
        (config_map(key=datetime(2030, 1, 1)), {}, "needs a time zone"),
        (config_map(key=float("nan")), {}, "not JSON compliant"),
        ([config_map(), False], {}, "not bool"),
    ],
)
def test_a_mistaken_argument_is_named_and_nothing_is_sent(client, script, objects, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        client.apply(objects, **options)
    assert script.requests == []


@pytest.mark.parametrize("endpoint", ["unix://applyd.sock", "0.0.0.0:1", "http://localhost:1", "localhost", "[::1]:0"])
def test_an_endpoint_where_applyd_cannot_listen_is_refused(endpoint):
    with pytest.raises(ValueError, match="unix:///absolute/path or a loopback address"):
        applyd.AsyncClient(endpoint=endpoint)


def test_a_blank_endpoint_is_unset(monkeypatch):
    monkeypatch.setenv("APPLYD_ENDPOINT", "from-the-environment")
    with pytest.raises(ValueError, match="from-the-environment"):
        applyd.AsyncClient(endpoint=" ")


def test_the_default_deadline_is_a_minute_plus_the_wait(client, script):
    client.apply(config_map(), wait=timedelta(minutes=10))
    assert 600 < script.time_remaining < 665
    client.apply(config_map(), wait=600, timeout=100)
    assert script.time_remaining < 105


def test_the_current_trace_is_passed_on(client, script):
    with TracerProvider().get_tracer("test").start_as_current_span("reconcile") as span:
        client.apply(config_map())
    context = span.get_span_context()
    assert script.metadata["traceparent"].startswith(f"00-{context.trace_id:032x}-{context.span_id:016x}")


def test_a_stream_that_ends_well_without_a_summary_is_no_success(client, script):
    script.events = [ApplyResponse(result={"action": "RESULT_ACTION_CREATED"})]
    with fails(ErrorKind.UNAVAILABLE) as caught:
        client.apply(config_map())
    copied = pickle.loads(pickle.dumps(caught.value))
    assert (copied.retryable, len(copied.outcome.results)) == (True, 1)


def test_a_bad_status_outweighs_a_good_summary(client, script):
    script.then = lambda context: context.abort(grpc.StatusCode.INTERNAL, "broken")
    with fails(ErrorKind.UNAVAILABLE) as caught:
        client.apply(config_map())
    outcome = caught.value.outcome
    assert (outcome.summary.ready, outcome.ready, outcome.retry_after) == (True, False, 5)


@pytest.mark.parametrize(
    ("code", "kind", "retryable"),
    [
        ("INVALID_ARGUMENT", ErrorKind.INVALID, False),
        ("NOT_FOUND", ErrorKind.NOT_FOUND, False),
        ("OUT_OF_RANGE", ErrorKind.TOO_LARGE, False),
        ("RESOURCE_EXHAUSTED", ErrorKind.UNAVAILABLE, True),
        ("FAILED_PRECONDITION", ErrorKind.UNAVAILABLE, True),
    ],
)
def test_a_status_without_a_trailer_is_judged_by_its_code(client, script, code, kind, retryable):
    script.events, script.then = [], lambda context: context.abort(grpc.StatusCode[code], "")
    with fails(kind) as caught:
        client.apply(config_map())
    assert caught.value.retryable is retryable


def test_a_call_that_the_sidecar_cancels_at_its_deadline_is_a_timeout(client, script, monkeypatch):
    def expire(context):
        monkeypatch.setattr("applyd._failure.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
        context.abort(grpc.StatusCode.CANCELLED, "Timeout expired")

    script.events, script.then = [], expire
    with fails(ErrorKind.TIMEOUT):
        client.apply(config_map())


def test_a_pause_of_zero_is_not_replaced_by_the_default(client, script):
    script.events = [ApplyResponse(summary={"error": {"kind": 11, "retryable": True, "retry_after": timedelta(0)}})]
    with fails(ErrorKind.UNAVAILABLE) as caught:
        client.apply(config_map())
    assert caught.value.outcome.retry_after == 0


def test_a_refusal_is_read_from_the_trailer(client, script):
    refusal = error_pb2.ApplyError(kind="ERROR_KIND_NOT_OWNED", message="no", paths=[".a"], retryable=True)
    refusal.retry_after.FromSeconds(9)

    def refuse(context):
        context.set_trailing_metadata([("applyd-error-bin", refusal.SerializeToString())])
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, "cut")

    script.events, script.then = [], refuse
    with fails(ErrorKind.NOT_OWNED) as caught:
        client.apply(config_map())
    outcome = caught.value.outcome
    assert (caught.value.paths, outcome.retry_after) == ((".a",), 9)
    assert outcome.conditions() == [{"type": "Ready", "status": "False", "reason": "NotOwned", "message": "no"}]


def test_what_only_a_newer_server_knows_is_tolerated(client, script):
    script.events = [ApplyResponse(), ApplyResponse(result={"action": 99}), DONE]
    assert [result.action for result in client.apply(config_map()).results] == [applyd.Action.UNKNOWN]


def test_an_error_kind_of_a_newer_server_reads_as_failed(client, script):
    script.events = [ApplyResponse(summary={"error": {"kind": 99}})]
    with fails(ErrorKind.UNKNOWN) as caught:
        client.apply(config_map())
    assert caught.value.outcome.conditions()[0]["reason"] == "Failed"


def test_an_event_may_be_larger_than_four_mebibytes(client, script):
    script.events = [ApplyResponse(result={"object_json": "x" * 5_000_000}), DONE]
    assert len(client.apply(config_map()).results[0].object_json) == 5_000_000


def test_a_condition_replaces_its_namesake_in_the_status(client, script):
    old, kept, new = {"type": "Ready", "reason": "Old"}, {"type": "Backed"}, {"type": "Ready", "reason": "New"}
    client.apply_status(config_map(), status={"conditions": [old, kept]}, conditions=[new], migrate_from="kopf")
    (request,) = script.requests
    assert json.loads(request.manifests[0].content)["status"] == {"conditions": [new, kept]}
    assert request.migrate_from == ["kopf"]


def test_json_text_can_name_an_object(client, script):
    text = "\ufeff" + json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "uid": "u"}})
    client.apply(config_map(), owner=text)
    client.apply_status(text, status='{"phase": "On"}')
    owned, status = script.requests
    assert (owned.owner.kind, owned.owner.name, owned.owner.uid) == ("Pod", "p", "u")
    assert json.loads(status.manifests[0].content) == {**json.loads(text[1:]), "status": {"phase": "On"}}


def test_a_null_observed_generation_is_filled_in(client, script):
    conditions = [{"type": "Ready", "observedGeneration": None}, {"type": "Backed", "observedGeneration": 2}]
    client.apply_status({**config_map(), "metadata": {"name": "a", "generation": 3}}, conditions=conditions)
    sent = json.loads(script.requests[0].manifests[0].content)["status"]["conditions"]
    assert [condition["observedGeneration"] for condition in sent] == [3, 2]
    assert conditions[0]["observedGeneration"] is None


def test_an_edit_made_in_place_is_refused(client):
    changed = config_map()
    with pytest.raises(ValueError, match="same instance"):
        client.edit(changed, changed)


def test_closing_the_events_cancels_the_call(client, script):
    script.events, script.then = [ApplyResponse(plan={})], lambda context: script.ended.wait(120)
    events = client.apply_events(config_map(), timeout=120)
    assert isinstance(next(events), applyd.Plan)
    events.close()
    assert script.ended.wait(60)


def test_cancelling_a_task_cancels_its_call(script):
    script.events, script.then = [], lambda context: script.ended.wait(120)

    async def cancel():
        async with applyd.AsyncClient(timeout=120) as client:
            task = asyncio.create_task(client.apply(config_map()))
            assert await asyncio.to_thread(script.called.wait, 60)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert await asyncio.to_thread(script.ended.wait, 60)

    asyncio.run(cancel())


def test_an_async_client_outlives_an_event_loop(script):
    client = applyd.AsyncClient()
    assert [asyncio.run(client.apply(config_map())).ready for _ in range(2)] == [True, True]
    asyncio.run(client.close())
    with pytest.raises(ValueError, match="closed"):
        asyncio.run(client.info())


@pytest.mark.parametrize(
    ("ours", "theirs", "prefix"),
    [
        (applyd.Action, result_pb2.ResultAction, "RESULT_ACTION_"),
        (applyd.Basis, result_pb2.Basis, "BASIS_"),
        (applyd.ReadyState, result_pb2.ReadyState, "READY_STATE_"),
        (applyd.Resolution, apply_pb2.Resolution, "RESOLUTION_"),
        (applyd.ChangeKind, diff_pb2.ChangeKind, "CHANGE_KIND_"),
        (applyd.ErrorKind, error_pb2.ErrorKind, "ERROR_KIND_"),
        (applyd.TriggerCause, watch_pb2.TriggerCause, "TRIGGER_CAUSE_"),
        (applyd.WatchState, watch_pb2.WatchState, "WATCH_STATE_"),
    ],
)
def test_enums_mirror_the_api(ours, theirs, prefix):
    assert [(prefix + member.name, member.value) for member in ours][1:] == theirs.items()[1:]
