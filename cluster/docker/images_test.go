package docker_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/api/types/container"

	"example.com/squall/cluster/docker"
	"example.com/squall/cluster/program"
	"example.com/squall/harness"
)

// serverModeVariable makes the test binary a server that knows nothing of Squall.
const serverModeVariable = "SQUALL_TEST_AS_SERVER"

// serveRegister takes its address, the primary's, and its folder. The primary keeps the values in files, and the others ask it.
func serveRegister() {
	self, primary, dir := os.Args[1], os.Args[2], os.Args[3]
	var mutex sync.Mutex
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		path := filepath.Join(dir, r.FormValue("key"))
		if r.FormValue("f") == "write" && (os.WriteFile(path+"~", []byte(r.FormValue("value")), 0o666) != nil || os.Rename(path+"~", path) != nil) {
			log.Fatal("cannot write")
		}
		value, _ := os.ReadFile(path)
		_, _ = w.Write(append([]byte("0"), value...))
	})
	if self != primary {
		handler = httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: primary})
	}
	log.Print("serving")
	log.Fatal(http.ListenAndServe(self, handler))
}

type registerClient struct{ node program.Member }

func (registerClient) Close() error { return nil }

func (c registerClient) Do(ctx context.Context, op program.Op) (answer program.Answer, err error) {
	target := fmt.Sprintf("http://%v/?f=%s&key=%d&value=%d", c.node.Address["peer"], op.F, op.Key, op.Value)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, nil)
	if err != nil {
		return answer, err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil {
		answer.Value, err = strconv.Atoi(string(body))
	}
	return answer, err
}

func newRegisterAlgorithm() harness.Algorithm {
	connect := func(_ context.Context, node program.Member) (program.Client, error) { return registerClient{node}, nil }
	return harness.Algorithm{Name: "register", Code: program.Go{Connect: connect}}
}

// formatImageScenario returns a scenario of two nodes. Their image is the test binary's own, which a run builds before it looks for others.
func formatImageScenario(more string) string {
	image, _ := docker.ImageName()
	return `
impl: register
nodes: 2
rate: 30
program:
  workload: register
  timeout: 300ms
  recovery: 100ms
  servers:
  - image: ` + cmp.Or(image, "none") + `
    command: [/squall, '{{.Listen.peer}}', '{{(index .Nodes 0).Address.peer}}', '{{.Dir}}']
    env: {` + serverModeVariable + `: 1}
    ready: {tcp: '{{.Listen.peer}}', log: serving, within: 2m}
` + more
}

func TestAnImageMeetsEachFault(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	run := startScenario(t, formatImageScenario(`
duration: 5s
settle: 2m
plan:
- {kind: partition, nodes: [n1], start: 0s, duration: 2s}
- {kind: loss, rate: 0.7, start: 2s, duration: 2s}
- {kind: pause, nodes: [n1], start: 4s, duration: 200ms}
- {kind: crash, nodes: [n0], start: 4500ms, duration: 100ms}`))
	// It passes only if the values are still there after the crash. The kernel says whether packets were dropped.
	result := run.requireExitCode(0)
	for _, fault := range result.Faults {
		if !fault.TookEffect {
			t.Errorf("%+v", fault)
		}
	}
	if printed := run.readFile("node-logs/n0.log"); strings.Count(printed, "serving") != 2 || result.On != "docker" || result.Usage[0].PeakBytes == 0 {
		t.Errorf("got %+v, and n0 printed:\n%s", result, printed)
	}
	run.requireNoResources()
}

func TestImagesEndWithAKilledHarness(t *testing.T) {
	requireEngine(t)
	t.Parallel()
	killed := startScenario(t, formatImageScenario("duration: 10m\nplan: [{kind: pause, nodes: [n1], start: 0s}]"))
	waitUntil(t, "the engine's pause", func() bool { return killed.listContainers()["n1-0"].State == container.StatePaused })
	_ = killed.Process.Kill()
	killed.requireExitCode(-1)
	waitUntil(t, "n0 to end with its harness", func() bool { return killed.listContainers()["n0-0"].State != container.StateRunning })

	image, _ := docker.ImageName()
	next := startScenario(t, strings.Replace(formatImageScenario(""), image, "localhost/squall-absent", 1))
	next.requireExitCode(254)
	if !strings.Contains(next.stderr.String(), `no image "localhost/squall-absent", and Squall pulls none`) {
		t.Error(&next.stderr)
	}
	next.requireNoResources()
	waitUntil(t, "the sweep, which another test's run may have begun", func() bool { return killed.countResources() == 0 })
}

func TestWhatAnImageCannotDoIsRefused(t *testing.T) {
	for more, want := range map[string]string{
		"faults: [reorder]":                    "an image cannot be given reorder faults",
		"plan: [{kind: latency, delay: 1ms}]":  "an image cannot be given latency faults",
		"latency: 5ms":                         "nothing delays the packets of an image",
		"on: program":                          "an image runs only on docker",
		"  - {command: [x], ready: {log: up}}": "program.servers[1]: on docker, every server needs an image",
	} {
		run := startScenario(t, formatImageScenario(more))
		run.requireExitCode(254)
		if !strings.Contains(run.stderr.String(), want) {
			t.Errorf("%q gives %s", more, &run.stderr)
		}
	}
}
