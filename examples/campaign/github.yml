# A nightly hunt over a GitHub Actions matrix. Copy it to .github/workflows/.
name: hunt

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      # Exit codes 1 and 2 are verdicts, which the merge gives.
      - run: |
          go build -o bin/ ./cmd/chaos
          bin/chaos hunt kv/raft --budget 10m --seed "$GITHUB_RUN_ID" --shard ${{ matrix.shard }}/${{ strategy.job-total }} --out shard || [ $? -le 2 ]
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard/

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          path: shards
      - run: |
          go build -o bin/ ./cmd/chaos
          bin/chaos merge shards --report markdown="$GITHUB_STEP_SUMMARY"
