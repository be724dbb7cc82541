"""Generated types on a real API server, through each language's client."""

import yaml
from conftest import CASE


def test_adding_a_finalizer_leaves_the_users_spec_and_its_ownership_alone(program, cluster):
    name = f"finalizer-{program.language}"
    users = yaml.safe_load((CASE / "2-user.yaml").read_text()) | {"metadata": {"name": name}}
    cluster.apply("user", users)
    _, before = cluster.playlist(name)

    cluster.operate(program, "add-finalizer", name)

    live, owners = cluster.playlist(name)
    assert live["spec"] == users["spec"]
    assert live["metadata"]["finalizers"] == ["example.com/tidy"]
    assert owners == {
        "user": before["user"],
        "operator": {"f:metadata": {"f:finalizers": {'v:"example.com/tidy"': {}}}},
    }


def test_extract_change_apply_loses_nothing_and_claims_nothing(program, cluster):
    name = f"extract-{program.language}"
    playlist = {"apiVersion": "example.com/v1", "kind": "Playlist", "metadata": {"name": name}}
    newer = {"seed": 2**53 + 1, "repeat": False, "skip": [], "title": "😀"}
    cluster.apply("operator", playlist | {"spec": {"volume": 7, "shuffle": newer}})
    cluster.apply("user", playlist | {"spec": {"tracks": ["intro"]}})
    _, before = cluster.playlist(name)

    cluster.operate(program, "mute", name)

    live, owners = cluster.playlist(name)
    assert live["spec"] == {"volume": 0, "shuffle": newer, "tracks": ["intro"]}
    assert owners == before
