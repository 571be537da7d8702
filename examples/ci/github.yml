# Copy to .github/workflows/. It expects castcheck's sources in third_party/castcheck; to take the
# action from a repository instead, write `uses: OWNER/castcheck@COMMIT`.
name: conversions
on: [push, pull_request]
permissions:
  contents: read
jobs:
  # One step is enough for most projects.
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - uses: ./third_party/castcheck

  # For slow conversions, use these two jobs instead.
  shards:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - uses: ./third_party/castcheck
        with:
          shard: ${{ matrix.shard }}/4
          report: shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
  verdict:
    needs: shards
    # GitHub counts a skipped job as passed, so this one must run even if a shard failed.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: {submodules: true}
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, path: shards, merge-multiple: true}
      - uses: ./third_party/castcheck
        with:
          report: shards
