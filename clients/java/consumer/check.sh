#!/bin/sh
# Runs a copy of this project outside the checkout. It needs on-cluster.sh and an installed jar.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/." "$copy"
cd "$copy"
APPLYD_ENDPOINT=$TEST_UNIX_ENDPOINT "$@" --quiet exec:exec
