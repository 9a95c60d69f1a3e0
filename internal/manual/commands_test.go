package manual_test

import (
	"context"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/squall/cli"
	"example.com/squall/impls"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"chaos": func() { cli.Chaos(impls.All()...) },
		"bench": func() { cli.Bench(impls.All()...) },
		"disco": cli.Disco,
	})
}

var runFullCommands = flag.Bool("full", false, "run the slow commands too, and none shortened, which takes minutes")

// excludedPagePattern matches the pages that tests of their own follow step by step, and the page of benchmarks.
var excludedPagePattern = regexp.MustCompile(`^(docs/(install|library|tutorial|figures)|examples/)`)

// The exceptions. Each applies to the commands that have that text in them.
var (
	// parseOnlyCommands are only parsed.
	parseOnlyCommands = []string{
		"make ", "go test ", // these tests are part of that
		"--on docker", "out/boxed", "redis.yaml", // they need an engine or a server
		"chaos serve", "chaos proxy", "curl ", "bin/disco ", // they serve until they are stopped, on fixed ports
		"benchstat ", // another's tool
		"disk.jsonl", // it needs a folder on a real disk
	}
	// slow are only parsed, except with -full.
	slow = []string{"--time-limit 20", "--on udp --count"}
	// shortened get more flags, except with -full.
	shortened = map[string]string{
		"bench compare":             "--count 1",
		"examples/maelstrom/steps/": "--runs 1000 --no-shrink",
	}
)

// diagramFiles has what a page's commands draw, and the copy of it that the page shows.
var diagramFiles = map[string]string{
	"docs/reports.md":              "out/picture/figures/timeline.svg docs/run.svg",
	"docs/algorithms/complexes.md": "out/sites/complexes.svg docs/algorithms/complexes.svg",
}

var (
	saysItFails = regexp.MustCompile(`#.*\bfails\b|: fail\b|\bfails: `)
	stamp       = regexp.MustCompile(`\d{8}-\d{6}`) // in the name of a folder of output
	drawsSeed   = regexp.MustCompile(`chaos (run|hunt|test) `)
	shownFile   = regexp.MustCompile(`^cat (\S+)$`)
	goBuild     = regexp.MustCompile(`^go build -o `)
)

// TestCommandsRun types each page's commands in order, in a folder of its own. A command must exit with 0, or with 1 if its
// comment or its output says that it fails. It must print the lines that the page shows, in which "..." stands for anything.
func TestCommandsRun(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the manual's commands are for a POSIX shell")
	}
	for _, p := range readManual(t) {
		if len(p.commands) == 0 || excludedPagePattern.MatchString(p.path) {
			continue
		}
		t.Run(p.path, func(t *testing.T) {
			t.Parallel()
			dir := createCheckout(t)
			for _, c := range p.commands {
				switch file := shownFile.FindStringSubmatch(c.line); {
				case file != nil:
					must(t, os.WriteFile(filepath.Join(dir, file[1]), []byte(strings.Join(c.output, "\n")+"\n"), 0o600))
				case c.hasAny(parseOnlyCommands), c.hasAny(slow) && !*runFullCommands, lacksInterpreter(t, c.line):
					c.checkFlags(t, dir)
				default:
					c.withTestFlags().run(t, dir)
				}
			}
			// Other processors round a coordinate's last digit differently.
			if picture, ok := diagramFiles[p.path]; ok && runtime.GOARCH == "amd64" {
				command{line: "cmp " + picture}.run(t, dir)
			}
		})
	}
}

func TestEveryExceptionIsUsed(t *testing.T) {
	var commands []command
	for _, p := range readManual(t) {
		commands = append(commands, p.commands...)
	}
	for _, part := range slices.Concat(parseOnlyCommands, slow, slices.Collect(maps.Keys(shortened))) {
		if !slices.ContainsFunc(commands, func(c command) bool { return c.hasAny([]string{part}) }) {
			t.Errorf("no command has %q", part)
		}
	}
}

func TestWrongOutputIsCaught(t *testing.T) {
	const output = "one\n  two: 2 of 3\nthree out/20270102-150405-run\n"
	for shown, want := range map[string]bool{
		"one\n...\nthree out/20261231-000000-run": true, "  two: ...": true,
		"  two: 2": false, "  two: 2 of 3\none": false, "four": false,
	} {
		if _, got := findLinesInOrder(strings.Split(shown, "\n"), output); got != want {
			t.Errorf("shows %q: %v", shown, got)
		}
	}
}

// createCheckout returns a folder that looks like the project after "make build".
func createCheckout(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	for _, name := range []string{"chaos", "bench", "disco"} {
		program, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(program, filepath.Join(dir, "bin", name)))
	}
	for _, name := range []string{"docs", "examples"} {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, name))))
	}
	return dir
}

func (c command) hasAny(parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(c.line, part) })
}

// withTestFlags adds the flags that shorten a command, and a seed where it would draw a new one.
func (c command) withTestFlags() command {
	add := func(flags string) { c.line = invocation.ReplaceAllString(c.line, "$0 "+flags+" ") }
	for part, flags := range shortened {
		if strings.Contains(c.line, part) && !*runFullCommands {
			add(flags)
		}
	}
	if drawsSeed.MatchString(c.line) && !c.hasAny([]string{"--seed", "--shard", ".yaml"}) {
		add("--seed 1")
	}
	return c
}

func lacksInterpreter(t *testing.T, line string) bool {
	for _, i := range []struct{ ending, program, required string }{{".py", "python3", "SQUALL_REQUIRE_PYTHON"}, {".js ", "node", "SQUALL_REQUIRE_NODE"}} {
		if _, err := exec.LookPath(i.program); err != nil && strings.Contains(line, i.ending) && os.Getenv(i.required) == "" {
			t.Logf("skipped, as there is no %s: %s", i.program, line)
			return true
		}
	}
	return false
}

// checkFlags has the real commands read their flags, which they do before they heed --help.
func (c command) checkFlags(t *testing.T, dir string) {
	for _, match := range invocation.FindAllStringSubmatch(c.line, -1) {
		command{line: match[1] + " --help"}.run(t, dir)
	}
}

func (c command) run(t *testing.T, dir string) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", goBuild.ReplaceAllLiteralString(c.line, `go -C "$ROOT" build -o "$PWD"/`))
	project, err := filepath.Abs(root)
	must(t, err)
	shell.Dir, shell.WaitDelay = dir, time.Second
	shell.Env = append(shell.Environ(), "ROOT="+project, "GITHUB_STEP_SUMMARY=summary.md")
	start := time.Now()
	output, err := shell.CombinedOutput()
	if shell.ProcessState == nil {
		t.Fatal(err)
	}
	t.Logf("%5.1fs of CPU in %5.1fs: %s", (shell.ProcessState.UserTime() + shell.ProcessState.SystemTime()).Seconds(), time.Since(start).Seconds(), c.line)
	want := 0
	if saysItFails.MatchString(c.line + "\n" + strings.Join(c.output, "\n")) {
		want = 1
	}
	if code := shell.ProcessState.ExitCode(); code != want {
		t.Errorf("%s\nexits with %d, want %d:\n%s", c.line, code, want, output)
	} else if line, ok := findLinesInOrder(c.output, string(output)); !ok {
		t.Errorf("%s\ndoes not print\n%s\nbut:\n%s", c.line, line, output)
	}
}

// findLinesInOrder looks for the lines in that order, and returns the first that is not there.
func findLinesInOrder(lines []string, output string) (missing string, ok bool) {
	output = stamp.ReplaceAllString(output, "TIME")
	for _, line := range lines {
		if strings.Trim(line, ". ") == "" {
			continue
		}
		pattern := strings.ReplaceAll(regexp.QuoteMeta(stamp.ReplaceAllString(line, "TIME")), `\.\.\.`, ".*")
		found := regexp.MustCompile(`(?m)^` + pattern + ` *$`).FindStringIndex(output)
		if found == nil {
			return line, false
		}
		output = output[found[1]:]
	}
	return "", true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
