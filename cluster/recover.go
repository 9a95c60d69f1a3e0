package cluster

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// A contractViolation is the panic by which the host stops a node in mid-step.
type contractViolation struct {
	kind FailureKind
	text string
}

func newContractViolation(format string, args ...any) contractViolation {
	return contractViolation{ContractViolated, fmt.Sprintf(format, args...)}
}

// exceededLimit returns the panic value for a step that reaches a limit of Squall, which is no fault of the node.
func exceededLimit(format string, args ...any) contractViolation {
	return contractViolation{LimitExceeded, fmt.Sprintf(format, args...)}
}

// runStepWithRecover runs one step, and turns a panic into a finding. The watchdog knows it by its name.
func (h *Host) runStepWithRecover(in *Input) {
	h.spec.Watchdog.beginStep()
	defer func() {
		if cause := recover(); cause != nil {
			o, ok := cause.(contractViolation)
			if !ok {
				o = contractViolation{Panicked, fmt.Sprintf("panicked: %v%s", cause, formatPanicFrames())}
			}
			h.failed = true
			h.record.NodeFailures = append(h.record.NodeFailures, NodeFailure{h.incarnation.Node, h.now, o.kind, o.text})
			h.transport.Signal(Signal{Kind: NodeFailed, Node: h.incarnation.Node})
		}
	}()
	h.handleInput(in)
}

// formatPanicFrames returns the innermost few frames of a panicking node, from inside guard's deferred call.
func formatPanicFrames() string {
	const skip, most = 3, 4 // skip Callers, this function and the deferred one
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(skip, callers)])
	var sites []string
	for frame, more := frames.Next(); more && len(sites) < most; frame, more = frames.Next() {
		if strings.HasPrefix(frame.Function, "example.com/squall/cluster.") {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			sites = append(sites, fmt.Sprintf("\n  at %s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line))
		}
	}
	return strings.Join(sites, "")
}
