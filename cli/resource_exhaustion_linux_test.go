//go:build !portable

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// runShellScript runs a script in a folder of its own, which is also the temporary one, and returns all that it printed.
func runShellScript(t *testing.T, script string, wrapper ...string) string {
	t.Helper()
	args := append(wrapper, "sh", "-c", script)
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir = t.TempDir()
	command.Env = append(os.Environ(), "TMPDIR="+command.Dir)
	output, _ := command.CombinedOutput() // the script prints the exit codes that matter
	for _, pattern := range []string{"squall-*", "journal-*", "*/journal-*", "*/*.partial"} {
		if left, _ := filepath.Glob(filepath.Join(command.Dir, pattern)); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
	return string(output)
}

// runWithSmallDisk is shell with a disk of that size at disk/, in namespaces that need no privilege.
func runWithSmallDisk(t *testing.T, kibibytes int, script string) string {
	t.Helper()
	mount := fmt.Sprintf("mkdir disk && mount -t tmpfs -o size=%dk none disk && echo mounted || exit\n", kibibytes)
	output := runShellScript(t, mount+script, "unshare", "--user", "--map-root-user", "--mount")
	rest, mounted := strings.CutPrefix(output, "mounted\n")
	if !mounted {
		stop := t.Skipf
		if os.Getenv("SQUALL_REQUIRE_NAMESPACES") != "" {
			stop = t.Fatalf
		}
		stop("a small disk needs the unshare command and user namespaces: %s", output)
	}
	return rest
}

func requireMatch(t *testing.T, output, pattern string) {
	t.Helper()
	if !regexp.MustCompile(`(?s)`+pattern).MatchString(output) || strings.Contains(output, "goroutine ") {
		t.Errorf("no match for %s in:\n%s", pattern, output)
	}
}

func TestAFullDisk(t *testing.T) {
	const (
		run     = "chaos run mutex/central --seed 1 --duration 300ms --out disk/run >/dev/null"
		reopen  = "; echo exit $?; find disk -name '*.partial' -o -name 'journal*'; chaos replay disk/run; echo exit $?; chaos report disk/run; echo exit $?"
		refused = `(chaos: disk/run (was cut off|is not a stored run)[^\n]*\nexit 254\n){2}$`
	)
	for _, c := range []struct {
		name         string
		kibibytes    int
		script, want string
	}{
		{"from the start", 4, "echo >disk/filler; " + run + " --on sim", `scenario.yaml: no space left on device\nFree some space.*\nexit 254\n`},
		{"under the journals", 8, run, `its journal: no space left on device\nFree some space.*\nexit 254\n`},
		{"while the run is stored", 64, run + " --on sim", `warning: the run is not stored whole.*no space left on device.*the verdict stands, but not all was stored[^\n]*\nexit 254\n`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			requireMatch(t, runWithSmallDisk(t, c.kibibytes, c.script+reopen), c.want+refused)
		})
	}
}

// A failure matters more than what was lost, unless it was expected.
func TestNothingIsLostSilently(t *testing.T) {
	t.Parallel()
	output := runWithSmallDisk(t, 16, `mkdir flaws; printf 'impl: election/lea+no-halt\non: sim\n' >flaws/a.yaml
chaos run flaws/a.yaml --json --out disk/run; echo exit $?; rm -r disk/*
chaos suite flaws --out disk/suite >/dev/null; echo exit $?; rm -r disk/*
head -c 16384 /dev/zero >disk/filler
chaos hunt election/lea --runs 20 --shard 0/2 --out disk/shard >/dev/null; echo exit $?
bench compare election/lea --count 2 --out disk/bench >/dev/null; echo exit $?`)
	requireMatch(t, output, `"unstored":true.*\nexit 1\n.*not stored whole.*\nexit 254\n.*the shard's result is not stored.*\nexit 254\n.*benchmark.txt.*\nexit 254\n$`)
}

func TestABenchmarkSaysThatAFailureIsNotStored(t *testing.T) {
	t.Parallel()
	requireMatch(t, runWithSmallDisk(t, 8, `bench compare election/lea+no-halt --count 2 --out disk/bench >/dev/null; echo exit $?`),
		`a run that failed is not stored: [^\n]*no space left on device.*\nexit 1\n$`)
}

func TestAReportToAStandardStreamKeepsWhatIsThere(t *testing.T) {
	t.Parallel()
	requireMatch(t, runShellScript(t, `echo before >log; chaos run election/lea --on sim --seed 1 --report junit=/dev/stdout >>log; cat log`),
		`^before\n<\?xml.*</testsuites>\nAlgorithm .*Page: `)
}

// The node fills the disk at its first request, gives the space back, and ends as any program would.
func TestFullDiskIsNoProgramFailure(t *testing.T) {
	t.Parallel()
	requireMatch(t, runWithSmallDisk(t, 1024, `cat >node.sh <<'END'
#!/bin/sh
read init
echo "$init" | echonode
read request
said=$(LC_ALL=C head -c 2000000 /dev/zero 2>&1 >state; rm state)
echo "$said" >&2
END
chmod +x node.sh
chaos test -w echo --bin ./node.sh --node-count 1 --time-limit 1 --out disk/run; echo exit $?`),
		// Its host may have met the full disk first.
		`the machine failed the nodes: no space left on device.*exit 2\n$|its journal: no space left on device.*exit 254\n$`)
}

func TestResultsThatCannotBePrinted(t *testing.T) {
	t.Parallel()
	const lost = `chaos: the results could not be printed: [^\n]*no space left on device\n`
	requireMatch(t, runShellScript(t, `for impl in election/lea election/lea+no-halt; do chaos run $impl --on sim --seed 1 --json >/dev/full; echo exit $?; done`),
		`^`+lost+`exit 254\n`+lost+`exit 1\n$`)
}

// Each of these limits runs out at another call. A flaw must not count as caught for that.
func TestFileDescriptorExhaustion(t *testing.T) {
	t.Parallel()
	const advice = `^chaos: [^\n]*too many open files\nRaise the limit with ulimit -n[^\n]*\nexit 254\n$`
	requireMatch(t, runShellScript(t, "(ulimit -n 12; exec chaos list); echo exit $?"), `^chaos: only 12 files may be open[^\n]*ulimit -n\nexit 254\n$`)
	for limit := 16; limit <= 28; limit += 3 {
		requireMatch(t, runShellScript(t, fmt.Sprintf("(ulimit -n %d; exec chaos run election/lea+no-halt --out run); echo exit $?", limit)), advice)
	}
	requireMatch(t, runShellScript(t, "echo 'impl: election/lea+no-halt' >flaw.yaml; (ulimit -n 24; exec chaos suite .); echo exit $?"), advice)
}

func TestFullDiskKeepsExistingReport(t *testing.T) {
	t.Parallel()
	output := runWithSmallDisk(t, 16, `echo old >disk/page.html
chaos run election/lea --on sim --seed 1 --report html=disk/page.html >/dev/null; cat disk/page.html; ls -A disk`)
	requireMatch(t, output, `^warning: [^\n]*disk/page.html: no space left on device\nold\npage.html\n$`)
}

// A file that is mounted by itself, as "docker run -v" does, cannot be renamed over.
func TestReportReplacesBindMountedFile(t *testing.T) {
	t.Parallel()
	output := runWithSmallDisk(t, 16, `echo old >disk/file; touch mounted; mount --bind disk/file mounted
chaos run election/lea --on sim --seed 1 --report html=mounted >/dev/null; cat disk/file
chaos run election/lea --on sim --seed 1 --report junit=mounted >/dev/null; cat disk/file
chaos run election/lea --on sim --seed 1 --report csv=mounted >/dev/null; cat disk/file`)
	requireMatch(t, output, `^warning: [^\n]*no space left on device\nold\n<\?xml.*</testsuites>\n[^\n<]+\nelection/lea,[^\n<]+\n$`)
}
