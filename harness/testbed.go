// Package harness takes a scenario to a result: it runs the nodes, stores what
// they did, and has it checked. Hunting, shrinking and exploring are loops
// around that. It knows no algorithm, and no runtime but the simulator.
package harness

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/squall/cluster"
	"example.com/squall/internal/suggest"
	"example.com/squall/node"
	"example.com/squall/node/link"
)

// Sim is the name of the simulator, which every testbed has.
const Sim = "sim"

// A Testbed is the algorithms and runtimes that one binary has.
//
// Nodes and simulations run in child processes, which are this binary started
// again. So the binary must call [Testbed.Serve] before it does anything else.
type Testbed struct {
	Algorithms []Algorithm
	// Runtimes are the ways to run besides the simulator. The first is the default.
	Runtimes []cluster.Runtime
	// Resolve, if set, makes the algorithm of a scenario that names none of
	// Algorithms, or returns nil. It may fill in the scenario's defaults.
	Resolve func(*Scenario) (*Algorithm, error)

	codecs sync.Map // of *cluster.Codec, by the algorithm's name
}

// Serve returns at once, unless this process is a testbed's child. Then it does that job and exits.
func (t *Testbed) Serve() {
	t.serveAsWorker()
	t.serveAsExplorer()
	for _, runtime := range t.Runtimes {
		runtime.Serve(func(recipe []byte) (*cluster.Spec, error) {
			var s Scenario
			if err := gob.NewDecoder(bytes.NewReader(recipe)).Decode(&s); err != nil {
				return nil, err
			}
			r, err := t.compile(s)
			if err != nil {
				return nil, err
			}
			return &r.spec, nil
		})
	}
}

// Algorithm returns the algorithm of that name, in any letter case.
func (t *Testbed) Algorithm(name string) (*Algorithm, error) {
	return t.findAlgorithm(&Scenario{Impl: name})
}

func (t *Testbed) findAlgorithm(s *Scenario) (*Algorithm, error) {
	name := s.Impl
	if i := slices.IndexFunc(t.Algorithms, func(a Algorithm) bool { return strings.EqualFold(a.Name, name) }); i >= 0 {
		return &t.Algorithms[i], nil
	}
	if s.Program != nil && name != "" {
		return newScenarioProgram(s), nil
	}
	if t.Resolve != nil {
		if a, err := t.Resolve(s); a != nil || err != nil {
			return a, err
		}
	}
	var names []string
	for i := range t.Algorithms {
		names = append(names, t.Algorithms[i].Name)
	}
	if name == "" {
		return nil, errors.New("no algorithm is named; \"chaos list\" shows them")
	}
	return nil, suggest.NewUnknownNameError("algorithm", name, names)
}

// findRuntime returns nil for the simulator.
func (t *Testbed) findRuntime(name string) (cluster.Runtime, error) {
	var names []string
	for _, runtime := range t.Runtimes {
		names = append(names, runtime.Name())
		if runtime.Name() == name {
			return runtime, nil
		}
	}
	if name != Sim {
		return nil, suggest.NewUnknownNameError("runtime", name, append(names, Sim))
	}
	return nil, nil
}

func (t *Testbed) getCodec(a *Algorithm) (*cluster.Codec, error) {
	if codec, ok := t.codecs.Load(a.Name); ok {
		return codec.(*cluster.Codec), nil
	}
	if err := a.validate(); err != nil {
		return nil, fmt.Errorf("algorithm %s: %w", a.Name, err)
	}
	messages := [][]node.Message{a.Messages}
	for _, layer := range a.Layers {
		messages = append(messages, layer.Messages)
	}
	if a.Workload.Clients != nil {
		messages = append(messages, a.Workload.Clients.Messages)
	}
	messages = append(messages, link.NewIdealLayer(node.FIFO).Messages)
	codec, err := cluster.NewCodec(slices.Concat(messages...))
	if err != nil {
		return nil, fmt.Errorf("algorithm %s: %w", a.Name, err)
	}
	t.codecs.Store(a.Name, codec)
	return codec, nil
}
