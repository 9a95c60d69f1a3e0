package harness

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/squall/cluster"
)

func createFile(t *testing.T, path string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestStoredHomeResolvesInAnotherCheckout(t *testing.T) {
	// Paths are relative to a directory that has two copies of a project, "old" and "new". The working directory is in the copy in use.
	for _, test := range []struct {
		hasGit                 bool
		home, output, copiedTo string
	}{
		{true, "service", "old/out/run", "new/regressions/deep"},
		{true, "", "old/out/run", "new"},
		{true, "service", "elsewhere", "new/regressions"},
		{true, "service", "elsewhere", "elsewhere"},
		{false, "", "old/out/run", "new/out/run"},
		{false, "", "elsewhere", "new"},
		{false, "service", "old/out/run", "new/regressions"},
	} {
		root := t.TempDir()
		for _, project := range []string{"old", "new"} {
			createFile(t, filepath.Join(root, project, test.home, "client.py"))
			if test.hasGit {
				createFile(t, filepath.Join(root, project, ".git"))
			}
		}
		program := &cluster.Program{Client: []string{"python3", "-u", "{{.Home}}/client.py"}, Home: filepath.Join(root, "old", test.home)}
		t.Chdir(filepath.Join(root, "old"))
		program.Home = makeHomePortable(program, filepath.Join(root, test.output), ".")
		t.Chdir(filepath.Join(root, "new"))
		actual, err := resolveHome(program, filepath.Join(root, test.copiedTo), true)
		if expected := filepath.Join(root, "new", test.home); actual != expected || err != nil {
			t.Errorf("%+v: home %q resolved to %q, %v; expected %q", test, program.Home, actual, err, expected)
		}
	}
}

func TestAbsoluteHomeIsSearchedForOnlyIfStoredAndMissing(t *testing.T) {
	root := t.TempDir()
	createFile(t, filepath.Join(root, "existing", "other.py"))
	createFile(t, filepath.Join(root, "client.py"))
	for _, test := range []struct {
		home     string
		isStored bool
		expected string
	}{{"existing", true, "existing"}, {"missing", false, "missing"}, {"missing", true, ""}} {
		program := &cluster.Program{Client: []string{"./client.py"}, Home: filepath.Join(root, test.home)}
		actual, err := resolveHome(program, root, test.isStored)
		if actual != filepath.Join(root, test.expected) || err != nil {
			t.Errorf("%+v: got %q, %v", test, actual, err)
		}
	}
}
