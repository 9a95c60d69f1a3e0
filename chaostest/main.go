package chaostest

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/cluster/program"
	"example.com/squall/cluster/udp"
	"example.com/squall/harness"
	"example.com/squall/impls/programs"
)

var testbed *harness.Testbed

var flags struct {
	seed   *uint64
	budget time.Duration
	replay string
}

// Main runs the package's tests, which can then name the given algorithms, and
// exits. It must be the first thing that TestMain does, since nodes and
// simulations are the test binary started again.
//
// It adds three flags to "go test":
//
//	-chaos.seed=S       the seed of every Hunt and Run
//	-chaos.budget=D     each Hunt goes on for this long, whatever its number of runs
//	-chaos.replay=PATH  show what Replay finds at PATH, and run no test
func Main(m *testing.M, algorithms ...harness.Algorithm) {
	testbed = &harness.Testbed{Algorithms: algorithms, Runtimes: []cluster.Runtime{udp.Runtime{}, program.Runtime{}}, Resolve: programs.Resolve}
	testbed.Serve()
	flag.Func("chaos.seed", "the `seed` of every hunt and run", func(text string) error {
		seed, err := strconv.ParseUint(text, 10, 64)
		flags.seed = &seed
		return err
	})
	flag.DurationVar(&flags.budget, "chaos.budget", 0, "how long each hunt goes on, in place of its number of runs")
	flag.StringVar(&flags.replay, "chaos.replay", "", "replay the stored run or the scenarios at this `path`, and run no test")
	flag.Parse()
	run := m.Run
	if flags.replay != "" {
		run = showReplay
	}
	code := run()
	_ = os.Remove("out") // only if nothing is kept there
	os.Exit(code)
}

// showReplay returns 0 if all that it replays passes, whatever was expected.
func showReplay() (code int) {
	outcomes, err := replayPath(context.Background(), flags.replay, "")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	for _, o := range outcomes {
		fmt.Printf("%s: %s\n%sIts trace and logs are in %s\n", o.name, o.Verdict, o.formatDetails(), o.Dir)
		if o.Verdict != checkers.Pass {
			code = 1
		}
	}
	return code
}

func requireMain(t testing.TB) {
	t.Helper()
	if testbed == nil {
		t.Fatalf("this package's tests need: func TestMain(m *testing.M) { chaostest.Main(m, Algorithm()) }")
	}
}
