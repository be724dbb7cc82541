"""One OCI image for both of Linux's architectures, as an archive. It runs as that of deploy/Dockerfile does."""

import hashlib
import json

from .build import Build
from .containers import Files, gzipped, tarred, within
from .project import DESCRIPTION, VERSION

_TYPE = "application/vnd.oci.image."
_CONFIG = {
    "User": "65532:65532",
    "Entrypoint": ["/applyd"],
    "Cmd": ["serve"],
    "Labels": {
        "org.opencontainers.image.description": DESCRIPTION,
        "org.opencontainers.image.licenses": "Apache-2.0",
        "org.opencontainers.image.version": VERSION,
    },
}

Descriptor = dict[str, object]


def pack(builds: list[Build]) -> Files:
    blobs: Files = {}
    manifests = [_manifest(blobs, build) for build in builds if build.target.image_architecture]
    if not manifests:
        return {}

    index = _store(blobs, "index.v1+json", _json(_index(manifests)))
    index["annotations"] = {"org.opencontainers.image.ref.name": VERSION}
    layout = {"oci-layout": _json({"imageLayoutVersion": "1.0.0"}), "index.json": _json(_index([index]))}
    return {f"applyd-{VERSION}-image.tar": tarred(layout | within("blobs/sha256", blobs))}


def _manifest(blobs: Files, build: Build) -> Descriptor:
    layer = tarred({"applyd": build.binary} | within("licenses", build.papers))
    platform = {"os": "linux", "architecture": build.target.image_architecture}
    files = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}

    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{_TYPE}manifest.v1+json",
        "config": _store(blobs, "config.v1+json", _json({**platform, "config": _CONFIG, "rootfs": files})),
        "layers": [_store(blobs, "layer.v1.tar+gzip", gzipped(layer))],
    }
    return _store(blobs, "manifest.v1+json", _json(manifest)) | {"platform": platform}


def _index(manifests: list[Descriptor]) -> Descriptor:
    return {"schemaVersion": 2, "mediaType": f"{_TYPE}index.v1+json", "manifests": manifests}


def _store(blobs: Files, media_type: str, content: bytes) -> Descriptor:
    digest = hashlib.sha256(content).hexdigest()
    blobs[digest] = content
    return {"mediaType": _TYPE + media_type, "digest": f"sha256:{digest}", "size": len(content)}


def _json(value: object) -> bytes:
    return json.dumps(value).encode()
