package docker

import (
	"os/exec"
	"testing"
	"time"
)

func TestResourceIsAbandonedOnlyIfOwnerIsCertainlyDead(t *testing.T) {
	self := getCurrentOwner()
	child := exec.Command("true")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		what  string
		label string
		age   time.Duration
		want  bool
	}{
		{"a live one", self.String(), 1000 * time.Hour, false},
		{"one that has ended", owner{self.pidNamespace, child.Process.Pid, "1"}.String(), 0, true},
		{"one whose pid another has now", owner{self.pidNamespace, self.pid, "1"}.String(), 0, true},
		{"one that cannot be seen from here", owner{"elsewhere", child.Process.Pid, "1"}.String(), 30 * time.Hour, false},
		{"the same, longer ago than a run lasts", owner{"elsewhere", self.pid, self.start}.String(), 49 * time.Hour, true},
		{"one that could not name itself", owner{}.String(), 0, false},
	} {
		if isAbandoned(c.label, c.age) != c.want {
			t.Errorf("%s: abandoned is %v", c.what, !c.want)
		}
	}
}
