package checkers

import (
	"encoding/json"
	"math"
	"time"

	"example.com/squall/topology"
)

// witnessJSON is the stored form of a [Witness], in which durations are seconds.
type witnessJSON struct {
	Kind       string          `json:"kind"`
	Operations []operationJSON `json:"operations,omitempty"`
	Nodes      []topology.ID   `json:"nodes,omitempty"`
	Times      []float64       `json:"times_seconds,omitempty"`
	Cut        []nodeStateJSON `json:"cut,omitempty"`
}

type operationJSON struct {
	Process  int     `json:"process"`
	CallTime float64 `json:"call_seconds"`
	Line     int     `json:"line,omitempty"`
}

type nodeStateJSON struct {
	Node      topology.ID `json:"node"`
	Initial   bool        `json:"initial,omitempty"`
	StartTime float64     `json:"start_seconds"`
	Variables string      `json:"variables"`
}

// MarshalJSON writes durations as seconds, in fields that end in _seconds.
func (w Witness) MarshalJSON() ([]byte, error) {
	stored := witnessJSON{Kind: w.Kind, Nodes: w.Nodes}
	for _, op := range w.Operations {
		stored.Operations = append(stored.Operations, operationJSON{op.Process, toSeconds(op.CallTime), op.Line})
	}
	for _, at := range w.Times {
		stored.Times = append(stored.Times, toSeconds(at))
	}
	for _, state := range w.Cut {
		stored.Cut = append(stored.Cut, nodeStateJSON{state.Node, state.Initial, toSeconds(state.StartTime), state.Variables})
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what [Witness.MarshalJSON] writes.
func (w *Witness) UnmarshalJSON(data []byte) error {
	var stored witnessJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*w = Witness{Kind: stored.Kind, Nodes: stored.Nodes}
	for _, op := range stored.Operations {
		w.Operations = append(w.Operations, Operation{op.Process, toDuration(op.CallTime), op.Line})
	}
	for _, seconds := range stored.Times {
		w.Times = append(w.Times, toDuration(seconds))
	}
	for _, state := range stored.Cut {
		w.Cut = append(w.Cut, NodeState{state.Node, state.Initial, toDuration(state.StartTime), state.Variables})
	}
	return nil
}

// toSeconds rounds once, so it yields the shortest decimal. [time.Duration.Seconds] rounds twice.
func toSeconds(duration time.Duration) float64 { return float64(duration) / 1e9 }

func toDuration(seconds float64) time.Duration { return time.Duration(math.Round(seconds * 1e9)) }
