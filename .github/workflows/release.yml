# Builds every package from a tag, tries each on its own system, and publishes them.
# docs/releasing.md lists the variables and secrets that it needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency: release

jobs:
  test:
    permissions:
      contents: read
    uses: ./.github/workflows/test.yml

  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Install the tools that the Makefiles do not
        run: |
          rustup toolchain install --no-self-update
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends qemu-user wine wine64
      - run: make dist TAG="$GITHUB_REF_NAME"
      - name: make dist-test, as root for the pod's namespaces
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" make dist-test
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: dist
          path: dist
          if-no-files-found: error

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, platform: linux-x86_64}
          - {runner: ubuntu-24.04-arm, platform: linux-aarch_64}
          - {runner: windows-2022, platform: windows-x86_64}
          - {runner: macos-15-intel, platform: osx-x86_64}
          - {runner: macos-15, platform: osx-aarch_64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: dist
          path: dist
      - name: The wheel, with the Python client's contract and spawn
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          python=$RUNNER_TEMP/venv/bin/python
          if [ "$RUNNER_OS" = Windows ]; then python=$RUNNER_TEMP/venv/Scripts/python; fi
          "$python" -m pip install --no-index --no-deps --find-links dist applyd
          "$python" -m pip install grpcio protobuf typing-extensions pytest
          "$python" -m pytest clients/python/tests/test_contract.py clients/python/tests/test_spawn.py
      - name: The jar, in a user's project
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          export JAVA_HOME=${JAVA_HOME_17_X64:-$JAVA_HOME_17_arm64}
          repository=$(python3 -c 'import pathlib; print(pathlib.Path("dist/maven").resolve().as_uri())')
          mvn --batch-mode --file packaging/tests/users/java test "-Dapplyd.repository=$repository" \
            "-Dapplyd.version=${GITHUB_REF_NAME#v}" "-Dapplyd.platform=$PLATFORM"
      - name: The .NET client, with the binary of its package
        if: runner.os != 'Windows' # Its tests use Unix sockets.
        run: |
          dotnet add clients/dotnet/tests package Applyd.Binary --version "${GITHUB_REF_NAME#v}" --no-restore
          dotnet build clients/dotnet/tests -p:RestoreAdditionalProjectSources="$GITHUB_WORKSPACE/dist"
          dotnet clients/dotnet/tests/bin/Debug/net8.0/Applyd.Tests.dll Contract

  publish:
    needs: [test, try]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: release
    permissions:
      contents: write # The release and its files.
      id-token: write # Trusted publishing of the wheels.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: dist
          path: dist
      - name: Check and pack all before anything is published
        env:
          IS_SET_UP: >-
            ${{ vars.MAVEN_URL != '' && vars.NUGET_URL != '' && vars.IMAGE != ''
            && secrets.MAVEN_LOGIN != '' && secrets.NUGET_KEY != '' && secrets.IMAGE_LOGIN != '' }}
        run: |
          [ "$IS_SET_UP" = true ] || { echo "A variable or secret is missing: see docs/releasing.md"; exit 1; }
          (cd dist && sha256sum --check --quiet SHA256SUMS)
          dotnet pack clients/dotnet/src --output "$RUNNER_TEMP"
          dotnet pack clients/dotnet/kubeops --output "$RUNNER_TEMP"
      - name: The Maven artifacts
        env:
          URL: ${{ vars.MAVEN_URL }}
          LOGIN: ${{ secrets.MAVEN_LOGIN }}
        run: |
          cd dist/maven
          send() { echo "user = \"$LOGIN\"" | curl --config - --fail --silent --output /dev/null "$@"; }
          find io -type f | while read -r file; do
            send --head "$URL/$file" || send --show-error --upload-file "$file" "$URL/$file"
          done
      - name: The NuGet packages
        env:
          URL: ${{ vars.NUGET_URL }}
          KEY: ${{ secrets.NUGET_KEY }}
        run: |
          for package in "$RUNNER_TEMP"/*.nupkg dist/*.nupkg; do
            dotnet nuget push "$package" --source "$URL" --api-key "$KEY" --skip-duplicate
          done
      - name: The image
        env:
          IMAGE: ${{ vars.IMAGE }}
          LOGIN: ${{ secrets.IMAGE_LOGIN }}
        run: |
          version=${GITHUB_REF_NAME#v}
          echo "${LOGIN#*:}" | skopeo login --username "${LOGIN%%:*}" --password-stdin "${IMAGE%%/*}"
          skopeo copy --all "oci-archive:dist/applyd-$version-image.tar" "docker://$IMAGE:$version"
      - name: The wheels
        run: pipx run uv==0.13.15 publish --trusted-publishing always dist/*.whl
      - name: The release, with every file
        env:
          GH_TOKEN: ${{ github.token }}
        run: find dist -maxdepth 1 -type f -exec gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes {} +
