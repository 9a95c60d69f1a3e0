package docker_test

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"example.com/squall/cluster/docker"
)

// The nodes really send what the partition cuts off. So if the filter let any through, the replay would differ.
func TestARunUnderFaultsReplays(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	run := startScenario(t, `
impl: testnode/chatter
on: docker
duration: 4s
plan:
- {kind: partition, mode: one-way, nodes: [n0], to: [n1], start: 200ms, duration: 2s}
- {kind: pause, nodes: [n1], start: 1s, duration: 1s}
- {kind: crash, nodes: [n2], start: 1500ms, duration: 50ms}
- {kind: crash, nodes: [n1], start: 2500ms, duration: 50ms}`)
	result := run.requireExitCode(0)
	run.requireNoResources()
	if replay := newChaosProcess(t, run.Dir, "replay", "run", "--json").start().requireExitCode(0); replay.Digest != result.Digest {
		t.Errorf("the replay's digest is %s, not %s", replay.Digest, result.Digest)
	}
	if !regexp.MustCompile(`filter dropped [1-9]\d* datagrams to \[n1\]`).MatchString(run.readFile("logs/n0.log")) {
		t.Errorf("n0's log is:\n%s", run.readFile("logs/n0.log"))
	}
	// A node that is back hears from its peers at its old address, and they from it.
	schedule := run.readFile("schedule.txt")
	_, restarted, _ := strings.Cut(schedule, "n1#0 crash")
	_, restarted, _ = strings.Cut(restarted, "boot")
	for _, step := range []string{`n1#\d+ recv n0#`, `n1#\d+ recv n2#`, `n2#\d+ recv n1#`} {
		if !regexp.MustCompile(step).MatchString(restarted) {
			t.Errorf("no step %s after the restarts", step)
		}
	}
	if len(result.Usage) != 3 || result.Usage[2].PeakBytes == 0 {
		t.Errorf("the usage is %+v", result.Usage)
	}
}

func TestClientsAreServed(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	// Each write takes several datagrams.
	run := startScenario(t, "impl: kv/raft\nnodes: 1\nfaults: none\nrate: 20\npayload: 20kB", "--on", "docker")
	if result := run.requireExitCode(0); result.Ops.OK == 0 || result.On != "docker" {
		t.Errorf("got %+v", result)
	}
	run.requireNoResources()
}

func TestHubPrefixSettingCausesNoPull(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	run := newChaosProcess(t, t.TempDir(), "run", "testnode/chatter", "--on", "docker", "--nodes", "2", "--faults", "none", "--out", "run", "--json")
	// Nothing listens on this loopback port, so a pull would fail the run.
	run.Env = append(run.Env, "TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX=127.0.0.1:1/mirror")
	run.start().requireExitCode(0)
	run.requireNoResources()
}

func TestANodeThatEndsItsProcessFails(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	run := startScenario(t, "impl: testnode/exit\non: docker\nnodes: 2\nfaults: none\nduration: 1m")
	if result := run.requireExitCode(1); !strings.Contains(result.Worst().Explanation, "n1 ended its process: exit status 3") {
		t.Errorf("got %+v", result.Checks)
	}
	run.requireNoResources()
}

func TestGoingOverTheMemoryLimitIsNoVerdict(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	run := startScenario(t, "impl: testnode/glutton\non: docker\nnodes: 1\nduration: 1m\nfaults: none", "--memory-limit", "64MiB")
	run.requireExitCode(254)
	if !strings.Contains(run.stderr.String(), "n0: its container was killed, most likely for going over its memory limit of 64MiB") {
		t.Error(&run.stderr)
	}
	run.requireNoResources()
}

func TestCleanupRemovesOnlyResourcesOfKilledHarness(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	const endless = `
impl: testnode/chatter
on: docker
nodes: 2
duration: 10m
limits: [{cpus: 0.5, memory: 256MiB}, {nodes: n1, cpus: 0.75}]
plan: [{kind: pause, nodes: [n1], steps: 20}]`
	live, killed := startScenario(t, endless), startScenario(t, endless)
	for _, run := range []*chaosProcess{live, killed} {
		waitUntil(t, "the engine's pause", func() bool { return run.listContainers()["n1"].State == container.StatePaused })
	}
	for name, cpus := range map[string]int64{"n0": 5e8, "n1": 7.5e8} {
		seen, err := engine.ContainerInspect(t.Context(), live.listContainers()[name].ID, client.ContainerInspectOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if h := seen.Container.HostConfig; h.NanoCPUs != cpus || h.Memory != 256<<20 || h.Privileged || len(seen.Container.NetworkSettings.Networks) != 1 {
			t.Errorf("%s has %+v", name, h)
		}
	}
	// A stranger has Squall's image, and with it that image's label.
	image, _ := docker.ImageName()
	stranger, err := engine.ContainerCreate(t.Context(), client.ContainerCreateOptions{Config: &container.Config{Image: image, Cmd: []string{"/squall"}}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if _, err := engine.ContainerRemove(t.Context(), stranger.ID, client.ContainerRemoveOptions{}); err != nil {
			t.Errorf("the stranger's container: %v", err)
		}
	}()

	_ = killed.Process.Kill()
	killed.requireExitCode(-1)
	waitUntil(t, "n0 to end with its harness", func() bool { return killed.listContainers()["n0"].State != container.StateRunning })
	next := startScenario(t, "impl: testnode/chatter\non: docker\nnodes: 1\nfaults: none\nduration: 10ms")
	_ = next.Wait()
	waitUntil(t, "the sweep, which another test's run may have begun", func() bool { return killed.countResources() == 0 })
	if got := live.listContainers(); live.countResources() != 5 || got["n0"].State != container.StateRunning || got["n1"].State != container.StatePaused {
		t.Errorf("the live run has %+v", got)
	}

	_ = live.Process.Signal(os.Interrupt)
	live.requireExitCode(2)
	if !strings.Contains(live.stdout.String(), "interrupted") {
		t.Error(&live.stdout)
	}
	live.requireNoResources()
}

func TestWithNoEngineOneLineSaysSo(t *testing.T) {
	dir := t.TempDir()
	for on, code := range map[string]int{"docker": 254, "udp": 0} {
		run := newChaosProcess(t, dir, "run", "testnode/chatter", "--faults", "none", "--json", "--on", on, "--out", on)
		run.Env = append(run.Env, "DOCKER_HOST=unix://"+filepath.Join(dir, "absent.sock"))
		run.start().requireExitCode(code)
		if _, err := os.Stat(filepath.Join(dir, on)); (err == nil) != (code == 0) {
			t.Errorf("the folder of the run on %s: %v", on, err)
		}
		if said := run.stderr.String(); code != 0 && (strings.Count(said, "\n") != 1 || !strings.Contains(said, "or use --on udp")) {
			t.Errorf("it says:\n%s", said)
		}
	}
}

func TestSuiteWithoutEngineLeavesNoDirectory(t *testing.T) {
	dir := t.TempDir()
	suite := newChaosProcess(t, dir, "suite", "--on", "docker", "--out", "suite")
	suite.Env = append(suite.Env, "DOCKER_HOST=unix://"+filepath.Join(dir, "absent.sock"))
	suite.start().requireExitCode(254)
	if _, err := os.Stat(filepath.Join(dir, "suite")); err == nil || !strings.Contains(suite.stderr.String(), "no Docker engine") {
		t.Errorf("its folder: %v; it says:\n%s", err, &suite.stderr)
	}
}

func TestBadLimitsAreRefused(t *testing.T) {
	for scenario, want := range map[string]string{
		"on: udp\nlimits: [{cpus: 1}]":               "s.yaml:3: limits: udp cannot limit a node",
		"on: docker\nlimits: [{cpus: 0.001}]":        "s.yaml:3: limits[0].cpus: a CPU limit must be from 0.05",
		"on: docker\nlimits: [{memory: 64}]":         "a memory limit must be at least 16MiB, not 64B",
		"on: docker\nlimits: [{nodes: n7, cpus: 1}]": "there is no node n7",
		"on: docker\nlimits: [{nodes: n1}]":          "a limit needs cpus or memory",
	} {
		run := startScenario(t, "impl: kv/raft\n"+scenario)
		run.requireExitCode(254)
		if !strings.Contains(run.stderr.String(), want) {
			t.Errorf("%q gives %s", scenario, &run.stderr)
		}
	}
}

// Reading about one process takes the library some forty allocations.
func TestTheLibraryReadsAboutNoProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /proc")
	}
	run := newChaosProcess(t, t.TempDir(), "list")
	run.Env = append(run.Env, "GODEBUG=inittrace=1")
	_ = run.start().Wait()
	traced := regexp.MustCompile(`testcontainers-go/internal/core/bootstrap .* (\d+) allocs`).FindStringSubmatch(run.stderr.String())
	if traced == nil {
		t.Fatal("the library has no such init now; is package hideproc still needed?")
	}
	if allocations, _ := strconv.Atoi(traced[1]); allocations > 60 {
		t.Error(traced[0])
	}
	if os.Getenv("HOST_PROC") == os.DevNull {
		t.Error("/proc is still hidden")
	}
}
