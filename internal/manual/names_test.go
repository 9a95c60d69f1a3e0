package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/squall/harness"
	"example.com/squall/impls"
)

var (
	invocation    = regexp.MustCompile(`(?:^|; |\| |do |time )(?:bin/)?((chaos|bench|disco) ((?:'[^']*'|[^'|;&<>#])*))`)
	subcommand    = regexp.MustCompile(`^(?:disk (?:model|measure|fit)|[a-z]+)\b`)
	flagName      = regexp.MustCompile(`\s(--?[a-z][a-z0-9-]*)`)
	algorithmName = regexp.MustCompile(`(?:^|\s)(([a-z]+/)[a-z0-9-]+(?:\+[a-z0-9-]+)?)(?:\s|$)`)
	projectPath   = regexp.MustCompile(`(?:^|[\s:])((?:examples|docs)/[\w./-]+)`)
	makeTarget    = regexp.MustCompile(`(?:^|\s)make ([a-z-]+)`)
	goPackage     = regexp.MustCompile(`\s(\./[\w/]+)(?:\s|$)`)
	testName      = regexp.MustCompile(`-(?:run|bench|fuzz) '?([A-Z][\w|]*)`)
)

// TestNamesExist covers the commands that are only mentioned too, which may have placeholders and so cannot be run.
func TestNamesExist(t *testing.T) {
	n := newProjectNames(t)
	for _, p := range readManual(t) {
		if !strings.HasPrefix(p.path, "docs/") && p.path != "README.md" {
			continue
		}
		lines := slices.Clone(p.mentions)
		for _, c := range p.commands {
			lines = append(lines, c.line)
		}
		for _, line := range lines {
			for _, name := range n.findMissing(line) {
				t.Errorf("%s: %q: there is no %s", p.path, line, name)
			}
		}
	}
}

func TestWrongNamesAreCaught(t *testing.T) {
	n := newProjectNames(t)
	for _, line := range []string{
		"chaos rum", "bin/chaos run --node 3", "bench disk model --deep 8", "chaos hunt kv/raft+no-such", "make chao",
		"chaos run examples/none.yaml", "go test ./nowhere", "go test ./impls -run NoSuchTest",
	} {
		if len(n.findMissing(line)) != 1 {
			t.Errorf("%q lacks %q, want one name", line, n.findMissing(line))
		}
	}
}

type projectNames struct {
	makefile   string
	algorithms []harness.Algorithm
	help       map[string]string // of each command that was asked for
}

func newProjectNames(t *testing.T) *projectNames {
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	if err != nil {
		t.Fatal(err)
	}
	return &projectNames{string(makefile), impls.All(), map[string]string{}}
}

// findMissing returns what a line names that the project does not have.
func (n *projectNames) findMissing(line string) (missing []string) {
	for _, match := range invocation.FindAllStringSubmatch(line, -1) {
		missing = append(missing, n.findMissingInCommand(match[2], match[3])...)
	}
	for _, match := range makeTarget.FindAllStringSubmatch(line, -1) {
		if !strings.Contains(n.makefile, "\n"+match[1]+":") && !strings.HasPrefix(match[1], "dist-") {
			missing = append(missing, "target "+match[1])
		}
	}
	for _, match := range projectPath.FindAllStringSubmatch(line, -1) {
		if _, err := os.Stat(filepath.Join(root, match[1])); err != nil {
			missing = append(missing, "file "+match[1])
		}
	}
	if strings.Contains(line, "go test ") {
		missing = append(missing, findMissingTests(line)...)
	}
	return missing
}

func (n *projectNames) findMissingInCommand(program, arguments string) (missing []string) {
	name := strings.TrimSpace(program + " " + subcommand.FindString(arguments))
	if n.help[name] == "" {
		help, _ := exec.Command(program, append(strings.Fields(name)[1:], "--help")...).Output()
		n.help[name] = string(help)
	}
	if !strings.Contains(n.help[name], "Usage:\n  "+name) {
		return []string{"command " + name}
	}
	_, flags, _ := strings.Cut(n.help[name], "Flags:")
	for _, match := range flagName.FindAllStringSubmatch(" "+arguments, -1) {
		if !regexp.MustCompile(`(?m)^ +(-\w, )?` + match[1] + `[ ,[]`).MatchString(flags) {
			missing = append(missing, "flag "+match[1])
		}
	}
	// Two names in a row share the space between them, which one match would use up.
	for _, match := range algorithmName.FindAllStringSubmatch(strings.ReplaceAll(arguments, " ", "  "), -1) {
		inFamily := func(a harness.Algorithm) bool { return strings.HasPrefix(a.Name, match[2]) }
		named := func(a harness.Algorithm) bool { return a.Name == match[1] }
		if slices.ContainsFunc(n.algorithms, inFamily) && !slices.ContainsFunc(n.algorithms, named) {
			missing = append(missing, "algorithm "+match[1])
		}
	}
	return missing
}

// findMissingTests catches a pattern that matches nothing, for which go test says "ok".
func findMissingTests(line string) (missing []string) {
	var source []byte
	for _, match := range goPackage.FindAllStringSubmatch(strings.ReplaceAll(line, " ", "  "), -1) {
		files, _ := filepath.Glob(filepath.Join(root, match[1], "*_test.go"))
		if len(files) == 0 {
			missing = append(missing, "test in "+match[1])
		}
		for _, file := range files {
			content, _ := os.ReadFile(file)
			source = append(source, content...)
		}
	}
	for _, match := range testName.FindAllStringSubmatch(line, -1) {
		for name := range strings.SplitSeq(match[1], "|") {
			if source != nil && !regexp.MustCompile(`func (Test|Benchmark|Fuzz)\w*`+name).Match(source) {
				missing = append(missing, "test "+name)
			}
		}
	}
	return missing
}
