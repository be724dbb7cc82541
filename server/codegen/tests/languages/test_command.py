"""`applyd generate`: where it reads, what it writes, and what it refuses."""

import os
import subprocess
import time
from pathlib import Path

import pytest
from conftest import CASE, HERE

PLAYLIST = CASE / "1-crd.yaml"
WIDGET = HERE / "widget.yaml"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def generate(*flags, language="python", out="out"):
    """It has no environment, and so no cluster but one that a flag names."""
    command = [os.environ["APPLYD_BIN"], "generate", "--language", language, "--out", out, *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False, env={"HOME": str(Path.cwd())})


def succeeds(*flags, **options):
    done = generate(*flags, **options)
    assert (done.returncode, done.stderr) == (0, "")


def fails(complaint, *flags, **options):
    """A failure changes nothing."""
    before = tree(".")
    done = generate(*flags, **options)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert tree(".") == before


def tree(folder="out"):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("language", ["python", "java", "csharp"])
def test_the_output_is_deterministic_marked_and_documented(language):
    succeeds("-f", WIDGET, PLAYLIST, "--kind", "v1/Service,v1/Secret", language=language)
    succeeds("-f", PLAYLIST, WIDGET, "--kind", "v1/Secret", "--kind", "v1/Service", language=language, out="a/b")
    assert tree() == tree("a/b")
    texts = [text for text in tree().values() if text]
    assert all(text.split(b"\n")[0].endswith(b"DO NOT EDIT.") for text in texts)
    assert any(b'Ends in a "quote"' in text for text in texts)


def test_kind_chooses_among_the_files_and_only_what_it_reaches_is_written():
    succeeds("-f", WIDGET, CASE, "--kind", "example.com/v1/Playlist")
    assert set(tree()) == {"__init__.py", "_runtime.py", "example_com_v1.py", "meta_v1.py"}
    assert b"Widget" not in tree()["example_com_v1.py"]


def test_check_names_each_difference_and_a_new_run_mends_them():
    fails("missing: out/meta_v1.py", "--kind", "v1/Service", "--check")
    succeeds("--kind", "v1/Service,batch/v1/Job")
    succeeds("--kind", "v1/Service,batch/v1/Job", "--check")
    fails("changed: out/core_v1.py", "--kind", "v1/Service", "--check")
    fails("no longer needed: out/batch_v1.py", "--kind", "v1/Service", "--check")
    untouched = Path("out/_runtime.py").stat().st_ino

    succeeds("--kind", "v1/Service")

    succeeds("--kind", "v1/Service", out="fresh")
    assert tree() == tree("fresh")
    assert Path("out/_runtime.py").stat().st_ino == untouched


def test_a_java_package_that_is_no_longer_needed_goes_with_its_folder():
    succeeds("--kind", "v1/Secret", language="java")
    succeeds("-f", PLAYLIST, language="java")
    assert "core_v1" not in tree()


def test_check_overlooks_what_git_editors_and_python_do_to_the_folder():
    succeeds("--kind", "v1/Secret")
    module = Path("out/core_v1.py")
    module.write_bytes(b"\xef\xbb\xbf" + module.read_bytes().replace(b"\n", b"\r\n"))
    Path("out/.gitattributes").write_text("* linguist-generated")
    Path("out/__pycache__").mkdir()
    Path("out/__pycache__/core_v1.pyc").write_bytes(b"\xff")
    succeeds("--kind", "v1/Secret", "--check")


@pytest.mark.parametrize("name", ["core_v1.py", "operator.py", "notes.txt"])
def test_a_folder_with_the_users_own_file_is_refused(name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    fails(f'"out/{name}" is not part of this output', "--kind", "v1/Secret")


def test_a_full_disk_leaves_the_old_output_whole():
    succeeds("--kind", "v1/Secret")
    before = tree(".")
    # With the signal ignored, a write past the limit fails as it does on a full disk.
    script = 'trap "" XFSZ; ulimit -f 20; exec "$APPLYD_BIN" generate --language python --kind batch/v1/Job --out "$0"'
    for out in ("out", "new"):
        done = subprocess.run(["sh", "-c", script, out], capture_output=True, text=True, check=False)
        assert f'cannot write to "{out}"' in done.stderr
        assert tree(".") == before


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a: [", "crd.yaml:"),
        ("apiVersion: v1\nkind: ConfigMap", "the files hold no CustomResourceDefinition"),
        (PLAYLIST.read_text().split("      schema:")[0], "example.com/v1/Playlist has no schema"),
        (PLAYLIST.read_text().replace("k8s.io/v1", "k8s.io/v1beta1"), "crd.yaml:1: the CustomResourceDefinition"),
    ],
    ids=["unreadable", "no definition", "schemaless", "old version"],
)
def test_a_bad_file_gets_a_clear_error_and_no_folder(text, complaint):
    Path("crd.yaml").write_text(text)
    fails(complaint, "-f", "crd.yaml", "--kind", "v1/Secret")


def test_a_bad_flag_gets_a_clear_error_and_no_folder():
    fails("that apiVersion has ControllerRevision, DaemonSet, Deployment", "--kind", "apps/v1/deployment")
    fails("example.com/v1 is not built in", "--kind", "example.com/v1/Playlist")
    fails("that apiVersion has Playlist", "-f", PLAYLIST, "--kind", "example.com/v1/Album")
    fails("cannot name a package", "--kind", "v1/Secret", "--package", "com.default", language="java")
    fails("cannot name a package", "--kind", "v1/Secret", "--package", "A; class B", language="csharp")
    fails("--package is not for Python", "--kind", "v1/Secret", "--package", "kube")
    fails("found no cluster", "--kind", "v1/Secret", "--from-cluster")


def test_a_cluster_gives_the_same_classes_as_the_file_and_describes_built_in_kinds(cluster):
    cluster.kubectl("create", "-f", WIDGET)
    flags = ["--kubeconfig", cluster.kubeconfig, "--kind", "example.com/v1/Widget,apps/v1/Deployment"]
    # The server publishes a new schema in its own time.
    deadline = time.monotonic() + 60
    while (done := generate(*flags)).returncode != 0:
        assert time.monotonic() < deadline, done.stderr
        time.sleep(0.2)

    succeeds("-f", WIDGET, "--kind", "example.com/v1/Widget,apps/v1/Deployment", out="offline")
    assert tree()["example_com_v1.py"] == tree("offline")["example_com_v1.py"]
    assert b'class Deployment(ApplyConfiguration):\n    """' in tree()["apps_v1.py"]
    fails("publishes no schemas for example.org/v1", "--kubeconfig", cluster.kubeconfig, "--kind", "example.org/v1/A")
