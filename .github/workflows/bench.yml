# Runs the benchmark suite, and fails if a figure got worse than on the base branch, or may have.
# To drop a benchmark, label the pull request "benchmarks-removed", and put "[benchmarks-removed]" in a commit message.
# The suite is simulated, so a noisy runner changes no figure.
name: bench

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  bench:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      CGO_ENABLED: "0"
      BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
      ALLOW_REMOVED: >-
        ${{ contains(github.event.pull_request.labels.*.name, 'benchmarks-removed')
        || contains(toJSON(github.event.commits.*.message), '[benchmarks-removed]') }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod

      - name: Run the suite
        run: |
          go build -o bin/ ./cmd/bench
          bin/bench suite --out out/new

      - name: Compare with the base
        run: |
          # A forced push leaves the base out of the clone. Without a base nothing was compared, so the job fails.
          git cat-file -e "$BASE^{commit}" || git fetch --no-tags origin "$BASE"
          git worktree add --detach "$RUNNER_TEMP/base" "$BASE"
          go -C "$RUNNER_TEMP/base" build -o "$RUNNER_TEMP/bench" ./cmd/bench
          # A check that fails on the base must not block the change that fixes it.
          "$RUNNER_TEMP/bench" suite --out out/base >/dev/null || [ $? -le 2 ]
          bin/bench diff out/base out/new --allow-removed="$ALLOW_REMOVED" --out out/diff

      - name: Write the summary
        if: ${{ !cancelled() }}
        run: |
          for report in out/diff/report.md out/new/report.md; do
            if [ -f "$report" ]; then cat "$report" >>"$GITHUB_STEP_SUMMARY"; fi
          done

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: bench
          path: out/
