"""Compares the requests that two engines sent in the end-to-end scenarios on the fake.

    APPLYD_RECORDINGS=FOLDER cargo test --workspace --test fake
    python3 tests/recording/compare.py NEW OLD...

Requests to one URL path must come in the same order, with the same query and body. Those to
different paths run in parallel. A path passes if it matches any of the old recordings.
"""

import collections
import difflib
import json
import pathlib
import re
import sys

VOLATILE = [
    (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID"),
    (r"test-\d+", "test-N"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
    (r"applyset-[\w-]{43}-v1", "SET"),
    (r"applyd-set-[0-9a-f]{24}", "PARENT"),
    (r'(resourceVersion"(,"value")?:")(?!1")\d+', r"\1N"),
    (r"10(\.\d+){3}", "ADDRESS"),
    (r"ZmFrZS[\w=]+", "PASSWORD"),
    (r"continue=[^&]+", "continue=TOKEN"),
]


def read(file: pathlib.Path) -> dict[str, list[str]]:
    by_path = collections.defaultdict(list)
    for line in file.read_text().splitlines() if file.exists() else []:
        request = " ".join(json.loads(line))
        for pattern, placeholder in VOLATILE:
            request = re.sub(pattern, placeholder, request)
        by_path[request.split()[1].split("?")[0]].append(request)
    return by_path


new, *olds = map(pathlib.Path, sys.argv[1:])
tests = sorted({file.name for folder in [new, *olds] for file in folder.iterdir()})
requests = differences = 0
for test in tests:
    sent, recorded = read(new / test), [read(old / test) for old in olds]
    for path in sorted({*sent, *recorded[0]}):
        requests += len(sent[path])
        if all(sent[path] != old[path] for old in recorded):
            differences += 1
            lines = difflib.unified_diff(recorded[0][path], sent[path], test, path, n=0, lineterm="")
            print(*(line[:600] for line in list(lines)[:8]), sep="\n")
print(f"{len(tests)} scenarios, {requests} requests, {differences} paths differ")
sys.exit(differences > 0)
