package udp

import (
	"net/netip"
	"slices"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/nemesis"
)

// nodeProcessRole is the child process that hosts one node, or all the clients.
const nodeProcessRole = "node"

// A controlRequest goes from the harness to a nodeProcess.
type controlRequest struct {
	Setup *processSetup // the first order
	// Epoch is the run's time 0. The nodeProcess starts when it gets it.
	Epoch          time.Time
	InjectedFaults []nemesis.InjectedFault // those that it has not heard of
	Disks          []detachedDisk          // likewise
	Confirm        bool                    // answer with Ready on receipt
	Resume         bool                    // its cue has been dealt with
	Hold           bool                    // until the next Epoch: the clock has stopped, or there is no SIGSTOP
	Quit           bool
}

// A detachedDisk has been loose since a time after its owner's crash.
type detachedDisk struct {
	Disk  cluster.DetachedDisk
	Since time.Duration
}

type processSetup struct {
	EncodedScenario []byte
	Token           token
	Addresses       []netip.AddrPort // by node; the clients' is last
	ProcessIndex    int              // an index into Addresses
	Incarnations    []cluster.IncarnationState
	Dir             string // the run's folder
	Journal         string
	BootDue         time.Duration
	NotBefore       time.Duration // the time of its last crash
}

// A controlResponse goes from a nodeProcess to the harness.
type controlResponse struct {
	Ready   bool
	Signals []cluster.Signal
	Usage   *processUsage
	Exiting bool   // as ordered, or for a Failure
	Failure string // of the machine or of Squall, not of the node
}

// A processUsage is what a process has used so far, by its own account.
type processUsage struct {
	CPU        time.Duration
	PeakMemory uint64
	Drops      int // of its own socket, if it has bound one
}

// hasTrigger reports whether a nodeProcess that sent these signals waits for an answer.
func hasTrigger(signals []cluster.Signal) bool {
	return slices.ContainsFunc(signals, func(s cluster.Signal) bool { return s.Kind == cluster.TriggerFired })
}
