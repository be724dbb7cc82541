"""Enough of a kubelet to run the containers of a pod's spec, each in namespaces of its own. It needs root."""

import json
import os
import subprocess
import tarfile
import time
from pathlib import Path

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"

# The mounts go with the namespace. Changing user takes the last three capabilities.
_ENTER = """
set -e
root=$1 mode=$2 user=$3 groups=$4; shift 4
mount --bind "$root" "$root"
mount -t proc proc "$root/proc"
while [ "$1" != -- ]; do mount --bind -o "$3" "$1" "$root$2"; shift 3; done; shift
mount -o "remount,bind,$mode" "$root"
exec setpriv --no-new-privs --bounding-set=-all,+setuid,+setgid,+sys_chroot \
  chroot --userspec="$user" --groups="$groups" "$root" "$@"
"""


def unpack(archive, architecture, root):
    """Returns the image's configuration."""
    with tarfile.open(archive) as image:

        def blob(descriptor):
            return image.extractfile("blobs/" + descriptor["digest"].replace(":", "/"))

        index = json.load(blob(json.load(image.extractfile("index.json"))["manifests"][0]))
        (manifest,) = (
            json.load(blob(it)) for it in index["manifests"] if it["platform"]["architecture"] == architecture
        )
        for layer in manifest["layers"]:
            with tarfile.open(fileobj=blob(layer)) as files:
                files.extractall(root, filter="tar")
        return json.load(blob(manifest["config"]))["config"]


class Pod:
    """All its containers have one image. They share this machine's network, as a pod's share theirs."""

    def __init__(self, spec, root, image, folder, port):
        self.spec, self.root, self.image, self.folder, self.port = spec, root, image, folder, port

        for volume in spec["volumes"]:
            assert "emptyDir" in volume
            (folder / volume["name"]).mkdir()
            (folder / volume["name"]).chmod(0o777)
        (folder / "account").mkdir()

    def project(self, files):
        """As the kubelet does: a new folder, to which one link is switched."""
        account = self.folder / "account"
        version = account / f"..{time.monotonic_ns()}"
        version.mkdir()
        for name, content in files.items():
            (version / name).write_text(content)
            if not (account / name).is_symlink():
                (account / name).symlink_to(f"..data/{name}")

        (account / "..next").symlink_to(version.name)
        (account / "..next").replace(account / "..data")

    def start(self, container, command=None, **options):
        """The command is the first process of its namespace. Its id outside is that of `first_process`."""
        security = container["securityContext"]
        user, group = self.image["User"].split(":")
        groups = self.spec["securityContext"].get("supplementalGroups", [])

        mounts = [(self.folder / it["name"], it["mountPath"], "rw") for it in container["volumeMounts"]]
        mounts.append((self.folder / "account", ACCOUNT, "ro"))
        for place in ["/proc", *(place for _, place, _ in mounts)]:
            Path(f"{self.root}{place}").mkdir(parents=True, exist_ok=True)

        arguments = [
            self.root,
            "ro" if security.get("readOnlyRootFilesystem") else "rw",
            f"+{security.get('runAsUser', user)}:+{security.get('runAsGroup', group)}",
            ",".join(f"+{it}" for it in groups),
            *(part for mount in mounts for part in mount),
            "--",
            *(command or self.image["Entrypoint"] + self.image["Cmd"]),
        ]
        environment = {it["name"]: it["value"] for it in container["env"]} | {"PATH": os.environ["PATH"]}
        environment |= {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(self.port)}

        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", _ENTER, "enter"]
        return subprocess.Popen([*unshare, *arguments], env=environment, text=True, **options)

    def run(self, container, command, text=""):
        """Its exit code, and all that it has printed."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with self.start(container, command, **pipes) as process:
            output, _ = process.communicate(text, timeout=120)
        return process.returncode, output


def first_process(container):
    return int(Path(f"/proc/{container.pid}/task/{container.pid}/children").read_text())
