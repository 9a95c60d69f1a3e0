package chaostest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var codeBlockPattern = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$")

// A manualRunner follows pages of the manual at a shell.
type manualRunner struct {
	*testing.T
	dir string
	env []string
}

func newManualRunner(t *testing.T) *manualRunner {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the manual's commands need a POSIX shell")
	}
	// A module must build from what Squall's own build has fetched.
	return &manualRunner{T: t, dir: t.TempDir(), env: []string{"GOPROXY=off", "GOWORK=off"}}
}

func readManualPage(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("../docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// runCodeBlocks does what a text says, block by block. Code must be in the file that its block names.
func (r *manualRunner) runCodeBlocks(text string) {
	for _, block := range codeBlockPattern.FindAllStringSubmatch(text, -1) {
		switch kind, file, body := block[1], block[2], block[3]; kind {
		case "console":
			for _, exchange := range strings.Split("\n"+body, "\n$ ")[1:] {
				command, shown, _ := strings.Cut(exchange, "\n")
				r.checkCommandOutput(command, shown)
			}
		case "go", "yaml":
			r.readFileContaining(file, body)
		case "diff":
			r.replaceInFile(file, extractDiffSide(body, '-'), extractDiffSide(body, '+'))
		default:
			r.Fatalf("a block of kind %q would go untested", kind)
		}
	}
}

var (
	// Which failure a hunt finds first is its own affair, so the lines of a story are not compared.
	counterexampleLinePattern = regexp.MustCompile(`^\s+(\d+\. |[\d.]+\S?s to )`)
	numberPattern             = regexp.MustCompile(`\d+(\\\.\d+)?`)
	failureLinePattern        = regexp.MustCompile(`(?m)^(FAIL|exit status 1)$`)
)

// checkCommandOutput checks that a command prints the lines shown, in order, among others. In those, "..." stands for any text.
func (r *manualRunner) checkCommandOutput(command, shown string) {
	if dir, ok := strings.CutPrefix(command, "cd "); ok {
		r.dir = filepath.Join(r.dir, dir)
		return
	}
	if value, ok := strings.CutPrefix(command, "export PATH="); ok {
		path, _ := r.runShell("printf %s " + value)
		r.env = append(r.env, "PATH="+string(path))
		return
	}
	output, err := r.runShell(command)
	pattern := "(?m)"
	for line := range strings.Lines(shown) {
		if counterexampleLinePattern.MatchString(line) {
			continue
		}
		literal := regexp.QuoteMeta(strings.TrimSuffix(line, "\n"))
		pattern += "^" + numberPattern.ReplaceAllLiteralString(strings.ReplaceAll(literal, `\.\.\.`, ".*"), `[\d.]+`) + "$(?s:.*)"
	}
	if (err != nil) != failureLinePattern.MatchString(shown) || !regexp.MustCompile(pattern).Match(output) {
		r.Fatalf("$ %s\n%s(%v)\nbut the page shows:\n%s", command, output, err, shown)
	}
}

func (r *manualRunner) runShell(command string) ([]byte, error) {
	shell := exec.Command("sh", "-c", command)
	shell.Dir = r.dir
	shell.Env = append(shell.Environ(), r.env...)
	return shell.CombinedOutput()
}

// readFileContaining returns the content of a file that has the text once.
func (r *manualRunner) readFileContaining(file, text string) string {
	content, err := os.ReadFile(filepath.Join(r.dir, file))
	if err != nil || strings.Count(string(content), text) != 1 {
		r.Fatalf("%s (%v) does not hold this once:\n%s", file, err, text)
	}
	return string(content)
}

func (r *manualRunner) replaceInFile(file, before, after string) {
	content := strings.Replace(r.readFileContaining(file, before), before, after, 1)
	if err := os.WriteFile(filepath.Join(r.dir, file), []byte(content), 0o666); err != nil {
		r.Fatal(err)
	}
}

// extractDiffSide returns the text before a diff, for '-', or after it, for '+'.
func extractDiffSide(diff string, sign byte) (text string) {
	for line := range strings.Lines(diff) {
		if line[0] == ' ' || line[0] == sign {
			text += line[1:]
		}
	}
	return text
}
