#!/bin/sh
# Runs a copy of this project outside the checkout: by itself, and under each GROUP:ARTIFACT:VERSION in BOMS.
# It needs on-cluster.sh and an installed jar.
set -eu
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -R "$(dirname "$0")/." "$copy"
cd "$copy"
export APPLYD_ENDPOINT="$TEST_UNIX_ENDPOINT"
"$@" --quiet exec:exec

for bom in ${BOMS:-}; do
  IFS=: read -r group artifact version <<END
$bom
END
  echo "Under $bom:"
  "$@" --quiet "-Dbom.group=$group" "-Dbom.artifact=$artifact" "-Dbom.version=$version" exec:exec
done
