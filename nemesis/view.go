package nemesis

import (
	"slices"
	"time"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// A View is the nemesis as one node's host sees it: the strikes in force at
// the current step, and what they do to that node's messages and clock.
type View struct {
	Self    topology.ID
	Model   *Model
	Latency Delay   // of every message, before any fault
	Routes  *Routes // nil unless the run has a network
	Random  KeyedRand
	Layers  []node.Layer // that the algorithm stands on
	// ClientsHaveNoLatency spares the messages to and from clients the Latency.
	ClientsHaveNoLatency bool
	// TookEffect is called with a strike's index, the first time it changes something.
	TookEffect func(index int)

	now             time.Duration
	knownFaultCount int           // how many strikes have started, as far as this node knows
	expires         time.Duration // when the next of active ends
	active          []activeFault
	localFaults     []*InjectedFault // all that have hit this node itself, past ones too
	reportedFaults  []int
	uplinkFreeAt    time.Duration // when a limited uplink is free again
}

// An activeFault keeps at hand what each message would otherwise work out anew.
type activeFault struct {
	*InjectedFault
	affectsAllLinks bool // it covers every link
	salt            uint64
}

// Advance moves to a step at the given time. Strikes are in order of their
// start; the node has not yet heard of those that began in the last lag.
func (v *View) Advance(strikes []InjectedFault, now, lag time.Duration) {
	v.now = now
	for ; v.knownFaultCount < len(strikes) && strikes[v.knownFaultCount].Start <= now-lag; v.knownFaultCount++ {
		s := &strikes[v.knownFaultCount]
		v.active, v.expires = append(v.active, activeFault{s, s.AffectsLinks() && len(s.Nodes)+len(s.To) == 0, s.computeSalt()}), 0
		if !s.AffectsLinks() && s.Kind != Partition && s.AffectsNode(v.Self) {
			v.localFaults = append(v.localFaults, s)
		}
	}
	if now < v.expires {
		return
	}
	v.active = slices.DeleteFunc(v.active, func(s activeFault) bool { return s.End <= now })
	v.expires = Forever
	for _, s := range v.active {
		v.expires = min(v.expires, s.End)
	}
}

// RecordEffect records that the strike with this index has changed something.
func (v *View) RecordEffect(index int) {
	if !slices.Contains(v.reportedFaults, index) {
		v.reportedFaults = append(v.reportedFaults, index)
		v.TookEffect(index)
	}
}

// RecordPauseEffect credits a pause that kept back an event which was due at the given time.
func (v *View) RecordPauseEffect(due time.Duration) {
	for _, s := range v.localFaults {
		if s.Kind == Pause && due < s.End && s.End <= v.now {
			v.RecordEffect(s.Index)
		}
	}
}

// GetByzantineFault returns the Byzantine strike that this node is under, or nil.
func (v *View) GetByzantineFault() *InjectedFault {
	for _, s := range slices.Backward(v.localFaults) {
		if s.Kind == Byzantine && v.now < s.End {
			return s
		}
	}
	return nil
}

// GetDiskFault returns the strike of that mode that this node's disk is under, or
// nil. The caller acts on it, so it has taken effect.
func (v *View) GetDiskFault(mode Mode) *InjectedFault {
	for _, s := range v.localFaults {
		if s.Kind == Disk && s.Mode == mode && v.now < s.End {
			v.RecordEffect(s.Index)
			return s
		}
	}
	return nil
}

// ListCrashesSince returns the strikes that have taken this node down since the given time.
func (v *View) ListCrashesSince(since time.Duration) []*InjectedFault {
	return slices.DeleteFunc(slices.Clone(v.localFaults), func(s *InjectedFault) bool { return !s.CrashesNodes() || s.Start < since })
}

// ReadClock returns the time that this node's clock shows.
func (v *View) ReadClock() time.Duration {
	local := v.now
	for _, s := range v.localFaults {
		if s.Kind != Clock || s.Mode == Skew && v.now >= s.End {
			continue
		}
		v.RecordEffect(s.Index)
		if s.Mode == Drift {
			local += time.Duration(float64(min(v.now, s.End)-s.Start) * (s.Speed - 1))
		} else {
			local += s.Offset
		}
	}
	return local
}

// ScaleTimer returns how long a timer that is set now really takes. Timers
// follow a drifting clock, but like a monotonic clock they ignore jumps.
func (v *View) ScaleTimer(asked time.Duration) time.Duration {
	for _, s := range v.localFaults {
		if s.Mode == Drift && v.now < s.End {
			v.RecordEffect(s.Index)
			// What is left of it when the fault ends passes at the true speed.
			left := s.End - v.now
			if stretched := time.Duration(float64(asked) / s.Speed); stretched <= left {
				asked = stretched
			} else {
				asked += left - time.Duration(float64(left)*s.Speed)
			}
		}
	}
	return asked
}
