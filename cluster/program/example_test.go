//go:build linux && !portable

package program_test

import (
	"os"
	"os/exec"
	"testing"

	"example.com/squall/chaostest"
	"example.com/squall/checkers"
	"example.com/squall/harness"
)

func TestTheRedisExample(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"redis-server", "python3"} {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("SQUALL_REQUIRE_SERVERS") != "" {
			t.Fatal(err)
		} else if err != nil {
			t.Skipf("%s is not installed", name)
		}
	}
	s, err := harness.LoadScenario("../../examples/program/redis.yaml")
	if err != nil {
		t.Fatal(err)
	}
	requireContains(t, chaostest.Run(t, s).Worst().Explanation, "is lost")
	s.Set["appendonly"], s.Expect = "yes", new(checkers.Pass)
	chaostest.Run(t, s)
}
