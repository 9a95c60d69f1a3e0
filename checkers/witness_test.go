package checkers_test

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/topology"
)

// Result must stay comparable: users' programs apply == to it.
var _ map[checkers.Result]bool

func TestWitnessSurvivesJSONAndGob(t *testing.T) {
	expected := checkers.Failed("safety", "text").WithWitness(checkers.Witness{
		Kind:       "stale-value",
		Operations: []checkers.Operation{{Process: 2, CallTime: time.Hour + 1, Line: 7}},
		Nodes:      []topology.ID{0, topology.Client(1)},
		Times:      []time.Duration{0, 215_719_123},
		Cut:        []checkers.NodeState{{Node: 0, Initial: true, Variables: "x=0"}, {Node: 1, StartTime: 3, Variables: "x=1"}},
	})
	var fromJSON, fromGob checkers.Result
	data, err := json.Marshal(expected)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &fromJSON); err != nil || !reflect.DeepEqual(fromJSON, expected) {
		t.Errorf("%s decodes to %#v, with error %v", data, fromJSON.Witness, err)
	}
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(expected); err != nil {
		t.Fatal(err)
	}
	if err := gob.NewDecoder(&buffer).Decode(&fromGob); err != nil || !reflect.DeepEqual(fromGob, expected) {
		t.Errorf("gob decodes to %#v, with error %v", fromGob.Witness, err)
	}
}

func TestInferWitnessReadsFormat1Wording(t *testing.T) {
	const cutHeading = "these states could have held together, as no chain of messages leads from the end of one to the start of another:"
	for text, expected := range map[string]string{
		"n1 entered at 30.131ms, while n0 had been in its own since 28.854ms": `{"kind":"","nodes":["n1","n0"],"times_seconds":[0.030131,0.028854]}`,
		"stale\n  0s to 850µs  client 2: write 7\n  from 1m2.5s  client 1: cas": `{"kind":"","operations":[{"process":2,"call_seconds":0},` +
			`{"process":1,"call_seconds":62.5}],"times_seconds":[0,0.00085,62.5]}`,
		"11s after the last fault healed, n10 had not halted":                     `{"kind":"","nodes":["n10"]}`,
		"at 1.9s, n1 panicked\n  at raft.go:68; it assumes at most 200ms, at 5 n": `{"kind":"","nodes":["n1"],"times_seconds":[1.9]}`,
		"never(x) is false: " + cutHeading + "\n  n0 initially: x=0\n  n1 at 2ms: x=1": `{"kind":"","nodes":["n0","n1"],"times_seconds":[0.002],"cut":[` +
			`{"node":"n0","initial":true,"start_seconds":0,"variables":"x=0"},{"node":"n1","start_seconds":0.002,"variables":"x=1"}]}`,
	} {
		witness := checkers.InferWitness(text)
		witness.Kind = "" // a hash, which the tests of grouping cover
		if actual, err := json.Marshal(witness); err != nil || string(actual) != expected {
			t.Errorf("InferWitness(%q) = %s, with error %v; expected %s", text, actual, err, expected)
		}
	}
}
