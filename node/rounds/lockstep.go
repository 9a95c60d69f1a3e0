package rounds

import (
	"time"

	"example.com/squall/node"
)

// LockStep returns the synchronous model itself: all nodes give pulse k when
// their clocks read k periods, and send nothing of their own. It stands on no
// layer, and assumes one clock for all and that each message arrives within a period.
func LockStep(plan Plan, period time.Duration) node.Layer {
	return plan.newLayer("lock-step", func(p *pulser) node.Link { return &lockStep{p, period} })
}

// ArrivedVariable is the variable in which [LockStep] exposes how many messages a pulse
// delivers. With it the trace shows whether the assumption held.
const ArrivedVariable = "arrived"

type lockStep struct {
	*pulser
	period time.Duration
}

func (l *lockStep) Start() { l.schedulePulse() }

func (l *lockStep) Receive(from node.ID, m node.Message) {
	l.inbox = append(l.inbox, queuedMessage{from, m.(carried)})
}

func (l *lockStep) schedulePulse() {
	l.SetTimer("pulse", time.Duration(l.round+1)*l.period-l.Now(), func() {
		l.Expose(ArrivedVariable, len(l.inbox)-l.countEarlyMessages())
		l.pulse()
		if !l.isFinished() {
			l.schedulePulse()
		}
	})
}

// countEarlyMessages counts the messages of nodes that have already given the coming pulse.
func (l *lockStep) countEarlyMessages() (count int) {
	for _, letter := range l.inbox {
		if letter.Round > l.round {
			count++
		}
	}
	return count
}
