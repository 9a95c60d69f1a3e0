package proxy

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"example.com/squall/nemesis"
)

// A PlanController carries out plans for proxies on their own, where no run has a director. It is safe for concurrent use.
type PlanController struct {
	*Nemesis
	servers int
	onEvent func(FaultEvent)

	mu            sync.Mutex
	currentFaults []nemesis.InjectedFault
	faultCount    int          // how many strikes all plans have had, so that no two share an index
	pending       []FaultEvent // in order of time
	timer         *time.Timer
	effects       sync.Map // of the indexes that took effect
}

// FaultEvent is the start or the end of a fault.
type FaultEvent struct {
	At   time.Duration
	Text string
}

// An Outcome is what became of a fault.
type Outcome struct {
	Kind        nemesis.Kind `json:"kind"`
	Description string       `json:"description"`
	TookEffect  bool         `json:"took_effect"`
}

// NewPlanController returns a player with no faults. Announce must not call the player.
func NewPlanController(seed uint64, servers int, announce func(FaultEvent)) *PlanController {
	p := &PlanController{servers: servers, onEvent: announce}
	p.Nemesis = NewNemesis(Options{Seed: seed, TookEffect: func(index int) { p.effects.Store(index, true) }})
	p.timer = time.AfterFunc(nemesis.Forever, p.EmitEvents)
	return p
}

// SetPlan ends the faults so far, and carries out a plan whose times count from the given one.
func (p *PlanController) SetPlan(plan nemesis.Plan, from time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.currentFaults, p.pending = scheduleFaults(plan, p.servers, from, nemesis.NewKeyedRand(p.options.Seed)), nil
	for i := range p.currentFaults {
		s := &p.currentFaults[i]
		s.Index, p.faultCount = p.faultCount, p.faultCount+1
		p.pending = append(p.pending, FaultEvent{s.Start, s.Describe(1+p.servers, nil)})
		if s.End != nemesis.Forever {
			p.pending = append(p.pending, FaultEvent{s.End, s.DescribeEnd(nil)})
		}
	}
	slices.SortStableFunc(p.pending, func(a, b FaultEvent) int { return cmp.Compare(a.At, b.At) })
	p.timer.Stop()
	p.effects.Clear()
	p.SetFaults(p.currentFaults)
}

// EmitEvents tells the news that is due, and from then on the rest of the plan's as it falls due.
func (p *PlanController) EmitEvents() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for ; len(p.pending) > 0; p.pending = p.pending[1:] {
		if left := p.pending[0].At - p.Now(); left > 0 {
			p.timer.Reset(left)
			return
		}
		p.onEvent(p.pending[0])
	}
}

// ListOutcomes describes the faults of the plan that is being played.
func (p *PlanController) ListOutcomes() []Outcome {
	p.mu.Lock()
	defer p.mu.Unlock()
	outcomes := []Outcome{}
	for _, s := range p.currentFaults {
		_, tookEffect := p.effects.Load(s.Index)
		outcomes = append(outcomes, Outcome{s.Kind, s.Describe(1+p.servers, nil), tookEffect})
	}
	return outcomes
}
