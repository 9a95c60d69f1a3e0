package cluster

import (
	"fmt"
	"testing"
)

func TestStepThatWaitsForCPUIsNotBlocked(t *testing.T) {
	for state, expected := range map[string]bool{
		"runnable": true, "running": true, "GC assist wait": true, "runnable, locked to thread": true,
		"sleep": false, "chan receive": false, "syscall": false, "sync.Mutex.Lock": false, "IO wait": false,
	} {
		stacks := fmt.Sprintf("goroutine 7 [running]:\nmain.watch()\n\ngoroutine 1 [%s]:\nexample.com/squall/%s0x1)\n", state, stepFrame)
		if active := activeGoroutine.Match(findStepStack([]byte(stacks))); active != expected {
			t.Errorf("state %q: active = %v, expected %v", state, active, expected)
		}
	}
}
