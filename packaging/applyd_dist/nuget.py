"""One NuGet package with the binary of every platform, and no dependencies."""

from pathlib import PurePosixPath

from .build import Build
from .containers import Files, within, zipped
from .project import DESCRIPTION, VERSION

_NUSPEC = f"""<?xml version="1.0" encoding="utf-8"?>
<package xmlns="http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd">
  <metadata>
    <id>Applyd.Binary</id>
    <version>{VERSION}</version>
    <authors>applyd</authors>
    <description>{DESCRIPTION}</description>
    <license type="expression">Apache-2.0</license>
  </metadata>
</package>
"""


def pack(builds: list[Build]) -> Files:
    files = {"Applyd.Binary.nuspec": _NUSPEC.encode()}
    for build in builds:
        runtime = build.target.nuget_runtime
        files[f"runtimes/{runtime}/native/{build.target.program}"] = build.binary
        files |= within(f"licenses/{runtime}", build.papers)

    files["[Content_Types].xml"] = _content_types(files).encode()
    return {f"Applyd.Binary.{VERSION}.nupkg": zipped(files)}


def _content_types(files: Files) -> str:
    """The package format wants one for each file."""
    parts = (f'<Override PartName="{PurePosixPath("/", name)}" ContentType="application/octet" />' for name in files)
    return f'<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">{"".join(parts)}</Types>'
