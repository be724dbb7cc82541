"""A Maven repository with the Java client and its adapters, and the binary under a classifier for each platform."""

import hashlib

from .build import Build
from .containers import Files, within, zipped
from .project import DESCRIPTION, ROOT, VERSION

_MODULES = ["client", "josdk", "spring-boot"]
_POM = f"""<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.applyd</groupId>
  <artifactId>applyd-binary</artifactId>
  <version>{VERSION}</version>
  <packaging>pom</packaging>
  <description>{DESCRIPTION}</description>
  <licenses><license><name>Apache-2.0</name></license></licenses>
</project>
"""


def pack(builds: list[Build]) -> Files:
    """The modules have to be built already."""
    java = ROOT / "clients/java"
    files = {
        _path("applyd-parent", ".pom"): (java / "pom.xml").read_bytes(),
        _path("applyd-binary", ".pom"): _POM.encode(),
    }

    for module in _MODULES:
        artifact = f"applyd-{module}"
        files[_path(artifact, ".pom")] = (java / module / "pom.xml").read_bytes()
        files[_path(artifact, ".jar")] = (java / module / f"target/{artifact}-{VERSION}.jar").read_bytes()

    for build in builds:
        classifier = build.target.maven_classifier
        jar = {"META-INF/MANIFEST.MF": b"Manifest-Version: 1.0\r\n\r\n"} | within("META-INF", build.papers)
        jar[f"io/applyd/binary/{classifier}/{build.target.program}"] = build.binary
        files[_path("applyd-binary", f"-{classifier}.jar")] = zipped(jar)

    return files | {f"{name}.sha1": hashlib.sha1(content).hexdigest().encode() for name, content in files.items()}


def _path(artifact: str, ending: str) -> str:
    return f"maven/io/applyd/{artifact}/{VERSION}/{artifact}-{VERSION}{ending}"
