// Package monitor is what the online detectors share: a layer that watches the
// program above it, and a program to watch.
//
// A detector tags the program's messages, and sends its own through FIFO links.
// Both are recorded under the layer's name, so they order none of the program's events.
package monitor

import (
	"path"
	"strings"

	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// Checker is the node on which a centralised detector's checker runs, and a token starts.
const Checker node.ID = 0

// A Detector is one node's part in answering a question.
type Detector interface {
	// One of these is called for each event of the program. A tag is not empty.
	Sent(to node.ID) (tag []int)
	Received(from node.ID, tag []int)
	Changed()
	// Entered is called in each state: the initial one, and then after each event.
	Entered()
	// Ended is called after the last.
	Ended()
	// Receive takes a message from a detector.
	Receive(from node.ID, m node.Message)
}

// End tells a detector that the sender's program has ended. Without it, none could answer no.
type End struct{}

type (
	tagged struct {
		_      struct{} `cbor:",toarray"`
		Tag    []int
		Parcel node.Parcel
	}
	answered struct{}
)

func (t tagged) Cargo() node.Parcel { return t.Parcel }

// A Monitor is a detector's environment.
type Monitor struct {
	node.Env
	// X is the program's variable, and State the number of its events so far.
	X, State int

	program  node.Above
	detector Detector // until the question is answered
	started  bool
	ended    bool
}

// ReportAnswer ends the detection on every node. The cut, if it is known, has the state of each in the least witness.
func (m *Monitor) ReportAnswer(holds bool, cut []int) {
	m.detector = noopDetector{}
	m.Expose(workloads.Holds, holds)
	m.Expose(workloads.Witness, cut)
	for _, id := range topology.Nodes(m.Size()) {
		m.Send(id, answered{})
	}
}

// watcher is the side of a monitor that the host calls.
type watcher struct{ *Monitor }

func (w watcher) Start() {}

func (w watcher) enterNextState() {
	w.State++
	w.detector.Entered()
}

func (w watcher) Exposed(name string, value any) {
	switch x, _ := value.(int64); {
	case name == workloads.Ended:
		w.ended = true
		w.detector.Ended()
	case name != workloads.Watched:
	case w.started:
		w.X = int(x)
		w.detector.Changed()
		w.enterNextState()
	default:
		w.X, w.started = int(x), true
		w.detector.Entered()
	}
}

func (w watcher) Carry(to node.ID, p node.Parcel) {
	w.Send(to, tagged{Tag: w.detector.Sent(to), Parcel: p})
	w.enterNextState()
}

func (w watcher) Receive(from node.ID, m node.Message) {
	switch m := m.(type) {
	case tagged:
		if len(m.Tag) == 0 { // its sender has heard the answer
			w.detector = noopDetector{}
		}
		if !w.ended { // otherwise it stays in transit
			w.detector.Received(from, m.Tag)
			w.enterNextState()
			w.program.Deliver(from, m.Parcel)
		}
	case answered:
		w.detector = noopDetector{}
		w.program.Notify(from, workloads.Answered{})
	default:
		w.detector.Receive(from, m)
	}
}

type noopDetector struct{}

func (noopDetector) Sent(node.ID) []int            { return nil }
func (noopDetector) Received(node.ID, []int)       {}
func (noopDetector) Changed()                      {}
func (noopDetector) Entered()                      {}
func (noopDetector) Ended()                        {}
func (noopDetector) Receive(node.ID, node.Message) {}

// A Design is a detector, with the question that it answers.
type Design struct {
	Name, Summary, Question string
	Messages                []node.Message
	New                     func(*Monitor) Detector
}

// Algorithm describes the detector at work beside the program.
func (d Design) Algorithm() harness.Algorithm {
	layer := node.Layer{
		Name:     workloads.MonitorLayer,
		Messages: append([]node.Message{tagged{}, answered{}, End{}}, d.Messages...),
		New: func(env node.Env, above node.Above) node.Link {
			m := &Monitor{Env: env, program: above}
			m.detector = d.New(m)
			return watcher{m}
		},
	}
	// The rivals of detect/wcp-token are the others of "wcp".
	workload := workloads.Monitored(d.Question)
	workload.Task, _, _ = strings.Cut(path.Base(d.Name), "-")
	return harness.Algorithm{
		Name:      d.Name,
		Summary:   d.Summary,
		Configure: configureProgram,
		Options:   []harness.Option{{Name: "actions", Default: "40", Help: "how often each node of the watched program sends or changes x"}},
		Messages:  []node.Message{chat{}},
		Layers:    append([]node.Layer{layer}, link.FIFO()...),
		Sizes:     harness.Sizes{Default: 4, Min: 2},
		Tolerates: nemesis.Model{Kinds: nemesis.Net()},
		Workload:  workload,
	}
}

// Flawed describes a variant with another detector.
func (d Design) Flawed(flaw, summary string, detector func(*Monitor) Detector) harness.Algorithm {
	d.New = detector
	return d.Algorithm().Flawed(flaw, summary)
}
