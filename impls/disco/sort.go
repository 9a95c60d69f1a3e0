package disco

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"example.com/squall/harness"
	"example.com/squall/impls/disco/daemon"
	"example.com/squall/impls/disco/quicksort"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// Sort describes disco/sort.
func Sort() harness.Algorithm {
	return harness.Algorithm{
		Name:      "disco/sort",
		Summary:   "Quicksort over DisCo: split at a pivot, hand each side to a random peer, and ask again until it is answered.",
		Configure: correct.configureSorters,
		Options: []harness.Option{
			{Name: "grain", Default: "1", Help: "the most numbers that a worker sorts by itself", Compared: []string{"1", "4"}},
			{Name: "datagram", Default: "32", Help: "the bytes in a datagram; so few that short tasks too go in fragments"},
		},
		Messages:  []node.Message{datagram("")},
		Sizes:     harness.Sizes{Default: 4, Max: daemon.MaxHosts},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Exempt: []node.ID{workloads.Submitter}},
		Workload:  workloads.Sorting(),
		Checks:    []workloads.Check{workloads.Always("sides-shrink", checkPartitionsShrink)},
	}
}

// splitVariable holds the sizes of a node's latest split: the whole, the lower side and the upper.
const splitVariable = "split"

// checkPartitionsShrink is why the recursion ends.
func checkPartitionsShrink(state workloads.State) error {
	for _, vars := range state {
		if sizes := vars.Ints(splitVariable); len(sizes) > 0 && max(sizes[1], sizes[2]) >= sizes[0] {
			return fmt.Errorf("it split %d numbers into %d and %d, so the same task goes round again", sizes[0], sizes[1], sizes[2])
		}
	}
	return nil
}

// A sortHost is a daemon with a sort service, and the socket between them.
type sortHost struct {
	network
	rules
	period              time.Duration
	grain, datagramSize int

	daemon   *daemon.Daemon
	sorter   *quicksort.Sorter
	up, down []string
}

func (r rules) configureSorters(c harness.Config) (node.Factory, error) {
	grain, grainErr := c.Int("grain", 1)
	size, sizeErr := c.Int("datagram", 16)
	if size > daemon.MaxDatagram {
		sizeErr = fmt.Errorf("datagram must be at most %d", daemon.MaxDatagram)
	}
	return func(env node.Env) node.Node {
		return &sortHost{network: network{env}, rules: r, period: computeHeartbeatPeriod(c), grain: grain, datagramSize: size}
	}, errors.Join(grainErr, sizeErr)
}

func (h *sortHost) Start() {
	h.env.Expose(splitVariable, []int{})
	h.daemon = daemon.Start(h, h.newDaemonConfig(h.datagramSize))
	h.sorter = quicksort.New(quicksort.Config{
		Send:   func(line string) { h.up = append(h.up, line) },
		Random: rand.New(rand.NewPCG(h.env.Rand().Uint64(), 0)),
		Grain:  h.grain, Divide: h.divideAndExpose,
	})
	h.logError(h.daemon.Register(quicksort.Type))
	h.scheduleHeartbeat()
	h.drainSocket()
}

func (h *sortHost) divideAndExpose(numbers []int64, random *rand.Rand) (lower, middle, upper []int64) {
	lower, middle, upper = h.divide(numbers, random)
	h.env.Expose(splitVariable, []int{len(numbers), len(lower), len(upper)})
	return lower, middle, upper
}

func (h *sortHost) scheduleHeartbeat() {
	h.env.SetTimer("beat", h.period, func() {
		h.sendHeartbeat(h.daemon)
		h.daemon.Tick()
		h.resend(h.sorter)
		h.scheduleHeartbeat()
		h.drainSocket()
	})
}

func (h *sortHost) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case datagram:
		h.logError(h.daemon.Receive(toAddress(from), string(m)))
	case workloads.Numbers:
		h.sorter.Submit(slices.Clone(m.List), func(sorted []int64) { h.env.Send(from, workloads.Numbers{Seq: m.Seq, List: sorted}) })
	}
	h.drainSocket()
}

func (h *sortHost) WriteToService(_ daemon.Service, lines string) {
	h.down = slices.AppendSeq(h.down, strings.Lines(lines))
}

// drainSocket empties the socket. Only the sorter answers a line with a line.
func (h *sortHost) drainSocket() {
	for _, line := range h.down {
		h.logError(h.sorter.Receive(line))
	}
	for _, line := range h.up {
		h.logError(h.daemon.HandleRequest(quicksort.Type, line))
	}
	h.up, h.down = h.up[:0], h.down[:0]
}
