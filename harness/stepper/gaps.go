package stepper

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.com/squall/history"
	"example.com/squall/node"
)

// Gaps are the ways in which runs depended on more than the order of their events.
type Gaps struct {
	Random bool // a node or a client drew a random number
	Clock  bool // or read its clock
	// TimerOrder says that which of a node's timers came first depended on when they were set.
	TimerOrder bool
	// Timed says that a timer was set where the model bounds delay, so that what is enabled depends on the time.
	Timed bool
	// Horizon says that a timer was due after the end of the run.
	Horizon bool
	// Rearmed names a node's timer that set itself again as it fired.
	Rearmed string
}

// An instrumentedEnv notes each use of the clock and of random numbers.
type instrumentedEnv struct {
	node.Env
	cluster *Cluster
}

func (e instrumentedEnv) Now() time.Duration {
	e.cluster.currentEvent.readClock = true
	return e.Env.Now()
}

func (e instrumentedEnv) Rand() *rand.Rand { return rand.New(e) }

func (e instrumentedEnv) Uint64() uint64 {
	e.cluster.Gaps.Random = true
	return e.Env.Rand().Uint64()
}

func (c *Cluster) instrumentEnvs() {
	plain := c.spec
	c.spec.Node = func(env node.Env) node.Node { return c.node(instrumentedEnv{env, c}) }
	c.spec.Client = func(env node.Env, record func(history.Event)) node.Node {
		return plain.Client(instrumentedEnv{env, c}, record)
	}
	c.spec.Layers = slices.Clone(plain.Layers)
	for i, layer := range plain.Layers {
		c.spec.Layers[i].New = func(env node.Env, above node.Above) node.Link { return layer.New(instrumentedEnv{env, c}, above) }
	}
}

// recordClockRead counts the event's reading of the clock as a gap. A client that
// starts, or begins or ends an operation with no wait, reads it only to see
// when the next is due, and an operation may begin at any point as it is.
func (c *Cluster) recordClockRead(a *actor, action uint64, recorded bool) {
	scheduling := a.incarnationState.Node.IsClient() && (action == actionBoot || recorded && !c.currentEvent.waited)
	if c.currentEvent.readClock && !scheduling {
		c.Gaps.Clock = true
	}
}
