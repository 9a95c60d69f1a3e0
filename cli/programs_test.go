//go:build unix

package cli_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestPrograms runs the transcripts of nodes that are executables. $STEPS is the folder of the examples that take steps.
func TestPrograms(t *testing.T) {
	steps, err := filepath.Abs("../examples/maelstrom/steps")
	if err != nil {
		t.Fatal(err)
	}
	// The interpreter itself, since a version manager's wrapper is slow and needs its owner's home.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if err != nil && os.Getenv("SQUALL_REQUIRE_PYTHON") != "" {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/programs",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": requireExitCode, "capture": captureMatch},
		Setup: func(env *testscript.Env) error {
			if len(python) > 0 {
				env.Setenv("PATH", filepath.Dir(string(python))+":"+env.Getenv("PATH"))
			}
			env.Setenv("STEPS", steps)
			env.Setenv("PYTHONDONTWRITEBYTECODE", "1")
			return nil
		},
	})
}

func TestServe(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	chaos := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(t.Context(), "chaos", args...)
		command.Dir = dir
		return command
	}
	program, _ := exec.LookPath("echonode")
	for _, err := range []error{
		os.WriteFile(filepath.Join(dir, "<b>"), []byte("#!/bin/sh\nexec "+program+" '<script>'\n"), 0o777),
		chaos("test", "-w", "echo", "--bin", "./<b>", "--node-count", "1", "--time-limit", "2", "--rate", "20").Run(),
		os.Remove(filepath.Join(dir, "store", "latest", "report.html")),
		os.Symlink("../<b>", filepath.Join(dir, "store", "outside")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	server := chaos("serve", "--port", "0", "--json")
	printed, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	var at struct{ URL string }
	if err := json.NewDecoder(bufio.NewReader(printed)).Decode(&at); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path, host string
		status     int
		kind, want string
	}{
		{"", "", 200, "text/html", "echo:./&lt;b&gt;"},
		{"latest/report.html", "", 200, "text/html", "<svg"},
		{"latest/results.edn", "", 200, "text/plain", ":valid? true"},
		{"latest/node-logs/", "", 200, "text/html", "n0.log"},
		{"latest/node-logs/n0.log", "", 200, "text/plain", "<script>"},
		{"outside", "", 500, "text/plain", "Error"},
		{"", "elsewhere.example", 403, "text/plain", "localhost"},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, at.URL+c.path, nil)
		request.Host = c.host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if kind := response.Header.Get("Content-Type"); response.StatusCode != c.status || !strings.HasPrefix(kind, c.kind) || !strings.Contains(string(body), c.want) {
			t.Errorf("/%s: %s, %s: %.300s", c.path, response.Status, kind, body)
		}
	}
	_ = server.Process.Signal(os.Interrupt)
	if err := server.Wait(); err != nil {
		t.Error(err)
	}
}
