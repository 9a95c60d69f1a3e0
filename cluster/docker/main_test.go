package docker_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"example.com/squall/cli"
	"example.com/squall/cluster/docker"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/internal/testutil/testnodes"
	"example.com/squall/node"
)

// commandModeVariable makes the test binary the chaos command, as it also is when it is a child.
const commandModeVariable = "SQUALL_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(serverModeVariable) != "" {
		serveRegister()
	}
	if os.Getenv(commandModeVariable)+os.Getenv("SQUALL_CHILD") != "" {
		cli.Runtimes{docker.Runtime{}}.Chaos(append(append(impls.All(), testnodes.All()...), newMemoryHogAlgorithm(), newRegisterAlgorithm())...)
	}
	code := m.Run()
	if name, err := docker.ImageName(); err == nil && engine != nil {
		_, _ = engine.ImageRemove(context.Background(), name, client.ImageRemoveOptions{}) // no test may have built it
	}
	os.Exit(code)
}

// newMemoryHogAlgorithm fills 256 MiB.
func newMemoryHogAlgorithm() harness.Algorithm {
	return testnodes.New("glutton", func(env node.Env) node.Node {
		return testnodes.Funcs{OnStart: func() { env.Expose("eaten", len(bytes.Repeat([]byte{1}, 256<<20))) }}
	})
}

// engine is set once a test has needed it.
var engine client.APIClient

// requireEngine must come before t.Parallel.
func requireEngine(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("containers take long to start")
	}
	err := docker.Runtime{}.CheckAvailable()
	if err != nil && os.Getenv("SQUALL_REQUIRE_DOCKER") == "" {
		t.Skip(err)
	}
	if err == nil && engine == nil {
		engine, err = docker.Engine()
	}
	if err != nil {
		t.Fatal(err)
	}
}

// A chaosProcess is one invocation of the command. Its pid tells its containers from all others.
type chaosProcess struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func newChaosProcess(t *testing.T, dir string, args ...string) *chaosProcess {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	c := &chaosProcess{Cmd: exec.CommandContext(t.Context(), self, args...), t: t}
	c.Dir, c.Env, c.Stdout, c.Stderr = dir, append(os.Environ(), commandModeVariable+"=1"), &c.stdout, &c.stderr
	c.Cancel = func() error { return c.Process.Signal(os.Interrupt) }
	t.Cleanup(func() { _ = c.Wait() }) // a test that has failed still lets it clean up
	return c
}

// startScenario runs a scenario, and stores the run in the folder "run".
func startScenario(t *testing.T, scenario string, flags ...string) *chaosProcess {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "s.yaml"), []byte(scenario), 0o666); err != nil {
		t.Fatal(err)
	}
	return newChaosProcess(t, dir, append([]string{"run", "s.yaml", "--json", "--out", "run"}, flags...)...).start()
}

func (c *chaosProcess) start() *chaosProcess {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// requireExitCode waits, demands the exit code, and returns the result if there is one.
func (c *chaosProcess) requireExitCode(code int) (result harness.Result) {
	c.t.Helper()
	_ = c.Wait()
	if c.ProcessState.ExitCode() != code {
		c.t.Fatalf("%v, want exit code %d\n%s%s", c.ProcessState, code, &c.stdout, &c.stderr)
	}
	if 0 <= code && code <= 2 {
		if err := json.Unmarshal(c.stdout.Bytes(), &result); err != nil {
			c.t.Fatal(err)
		}
	}
	return result
}

func (c *chaosProcess) readFile(path string) string {
	c.t.Helper()
	text, err := os.ReadFile(filepath.Join(c.Dir, "run", path))
	if err != nil {
		c.t.Fatal(err)
	}
	return string(text)
}

func (c *chaosProcess) isOwnerOf(labels map[string]string) bool {
	return strings.Contains(labels["squall.owner"], fmt.Sprintf(" %d ", c.Process.Pid))
}

var squallLabelFilter = client.Filters{}.Add("label", "squall=true")

// listContainers returns the command's, by the end of their names.
func (c *chaosProcess) listContainers() map[string]container.Summary {
	c.t.Helper()
	all, err := engine.ContainerList(c.t.Context(), client.ContainerListOptions{All: true, Filters: squallLabelFilter})
	if err != nil {
		c.t.Fatal(err)
	}
	own := map[string]container.Summary{}
	for _, item := range all.Items {
		if c.isOwnerOf(item.Labels) && len(item.Names) > 0 {
			own[strings.TrimPrefix(item.Names[0], "/"+item.Labels["squall.run"]+"-")] = item
		}
	}
	return own
}

// countResources counts the command's containers, networks and volumes.
func (c *chaosProcess) countResources() int {
	c.t.Helper()
	count := len(c.listContainers())
	networks, err := engine.NetworkList(c.t.Context(), client.NetworkListOptions{Filters: squallLabelFilter})
	volumes, volumesErr := engine.VolumeList(c.t.Context(), client.VolumeListOptions{Filters: squallLabelFilter})
	if err != nil || volumesErr != nil {
		c.t.Fatal(err, volumesErr)
	}
	for _, item := range networks.Items {
		if c.isOwnerOf(item.Labels) {
			count++
		}
	}
	for _, item := range volumes.Items {
		if c.isOwnerOf(item.Labels) {
			count++
		}
	}
	return count
}

func (c *chaosProcess) requireNoResources() {
	c.t.Helper()
	if left := c.countResources(); left > 0 {
		c.t.Errorf("%d containers, networks and volumes are left\n%s", left, &c.stderr)
	}
}

func waitUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
