#!/usr/bin/env bash
# Usage: on-cluster.sh COMMAND...
# Runs a command beside a new control plane and an applyd for it, which it finds through TEST_KUBECONFIG,
# TEST_UNIX_ENDPOINT and TEST_TCP_ENDPOINT. Both servers read a pipe from this script, so they end when it does.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
mkfifo "$folder/plane" "$folder/applyd"

exec 3> >(exec "${APPLYD_CONTROL_PLANE_BIN:?}" >"$folder/plane")
read -r TEST_KUBECONFIG <"$folder/plane"

TEST_UNIX_ENDPOINT=unix://$folder/applyd.sock
exec 4> >(exec "${APPLYD_BIN:?}" serve --kubeconfig "$TEST_KUBECONFIG" --exit-with-stdin --log-level error \
  --listen "$TEST_UNIX_ENDPOINT" --listen 127.0.0.1:0 >"$folder/applyd" 3>&-)
TEST_TCP_ENDPOINT=$(head -n 1 "$folder/applyd" | grep -o '127\.0\.0\.1:[0-9]*')

export TEST_KUBECONFIG TEST_UNIX_ENDPOINT TEST_TCP_ENDPOINT
"$@" 3>&- 4>&-
