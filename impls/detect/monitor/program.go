package monitor

import (
	"time"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

type chat struct{}

// A program sends to its peers and changes x, at random.
type program struct {
	node.Env
	remainingActions int // actions
	minValue         int
	maxGap           time.Duration // the longest between two actions
	ended, answered  bool
}

const valueCount = 13 // that x takes, from the lowest

func configureProgram(c harness.Config) (node.Factory, error) {
	actions, err := c.Int("actions", 1)
	// With x mostly low in some runs and mostly high in others, each question gets both answers.
	lowest := -nemesis.NewKeyedRand(c.Seed).Rand().IntN(valueCount - 1)
	return func(env node.Env) node.Node {
		return &program{Env: env, remainingActions: actions, minValue: lowest, maxGap: max(4*c.Latency, 4*time.Millisecond)}
	}, err
}

func (p *program) Start() {
	p.Expose(workloads.Watched, 0)
	p.scheduleAction()
}

func (p *program) scheduleAction() {
	p.SetTimer("act", time.Duration(p.Rand().Int64N(int64(p.maxGap))), p.performAction)
}

func (p *program) performAction() {
	if p.remainingActions == 0 {
		p.ended = true
		p.Expose(workloads.Ended, true)
		p.haltIfDone()
		return
	}
	if peers := p.Peers(); p.Rand().IntN(3) == 0 {
		p.Expose(workloads.Watched, p.minValue+p.Rand().IntN(valueCount))
	} else {
		p.Send(peers[p.Rand().IntN(len(peers))], chat{})
	}
	p.remainingActions--
	p.scheduleAction()
}

func (p *program) Receive(_ node.ID, m node.Message) {
	if _, ok := m.(workloads.Answered); ok {
		p.answered = true
		p.haltIfDone()
	}
}

func (p *program) haltIfDone() {
	if p.ended && p.answered {
		p.Halt()
	}
}
