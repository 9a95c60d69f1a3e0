package cluster

import (
	"maps"
	"slices"
	"time"
)

// A timer is one setting of a named timer. Setting the name again makes a new one.
type timer struct {
	env  *layerEnv
	name string
	due  time.Duration
	fire func() // nil once it is stopped, replaced or spent
}

// maxTimerDuration bounds a timer, so that adding it to the time cannot overflow.
const maxTimerDuration = 365 * 24 * time.Hour

func (p *layerEnv) SetTimer(name string, after time.Duration, fire func()) {
	if fire == nil {
		panic(newContractViolation("set timer %q with no function to call", name))
	}
	if p.halted {
		return
	}
	p.host.digest.addString(name)
	p.host.digest.addInt(int64(after))
	p.setTimer(p.prefix+name, p.host.view.ScaleTimer(min(max(after, 0), maxTimerDuration)), fire)
}

func (p *layerEnv) setTimer(name string, after time.Duration, fire func()) {
	p.host.countOutput()
	p.postTimer(name, after, fire)
}

func (p *layerEnv) postTimer(name string, after time.Duration, fire func()) {
	h := p.host
	if old := p.stack.timers[name]; old != nil {
		old.fire = nil
	}
	t := &timer{env: p, name: name, due: h.now + after, fire: fire}
	p.stack.timers[name] = t
	h.outgoing = t.toInput()
	h.transport.Post(&h.outgoing)
}

func (p *layerEnv) StopTimer(name string) {
	if t := p.stack.timers[p.prefix+name]; t != nil {
		t.stop()
	}
}

func (t *timer) toInput() Input {
	return Input{Due: t.due, To: t.env.ID(), Cause: Timer, timer: t}
}

func (t *timer) stop() {
	t.fire = nil
	delete(t.env.stack.timers, t.name)
}

func (t *timer) expire() {
	fire := t.fire
	t.stop()
	fire()
}

// stopTimers cancels the stack's timers: those of one layerEnv, or all if only is nil.
func (s *stack) stopTimers(only *layerEnv) {
	for _, t := range s.timers {
		if only == nil || t.env == only {
			t.stop()
		}
	}
}

// ListTimers returns the inputs of the pending timers, in order of their names.
func (h *Host) ListTimers() []Input {
	var inputs []Input
	for _, s := range h.listStacks() {
		for _, name := range slices.Sorted(maps.Keys(s.timers)) {
			inputs = append(inputs, s.timers[name].toInput())
		}
	}
	return inputs
}

// FindTimer returns the input of the pending timer of that name.
func (h *Host) FindTimer(name string) (in Input, ok bool) {
	for _, s := range h.listStacks() {
		if t := s.timers[name]; t != nil {
			return t.toInput(), true
		}
	}
	return Input{}, false
}

// Kill ends the incarnation: its timers become stale.
func (h *Host) Kill() {
	for _, s := range h.listStacks() {
		s.stopTimers(nil)
	}
}

// DiscardNode drops the host's references to the algorithm's node, so that its memory
// can be measured as it is freed. The link layers stay. The host must take no further step.
func (h *Host) DiscardNode() {
	for _, s := range h.listStacks() {
		s.stopTimers(nil)
		s.top().node = nil
		s.files = nil
	}
}

func (h *Host) listStacks() []*stack {
	return slices.DeleteFunc([]*stack{h.stack, h.byzantine.twin}, func(s *stack) bool { return s == nil })
}
