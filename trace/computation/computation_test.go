package computation_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/trace"
	"example.com/squall/trace/computation"
)

func readJSONL(text string) (*computation.Computation, error) {
	return computation.ReadJSONL(strings.NewReader(text), computation.View{})
}

func captureOutput(t testing.TB, write func(io.Writer) error) string {
	var text strings.Builder
	if err := write(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// computeClocks returns every event's vector clock, by the names of nodes.
func computeClocks(c *computation.Computation) map[string]int32 {
	all := map[string]int32{}
	for q := range c.Nodes {
		known := c.ComputeClockComponent(q, nil)
		for p, state := range c.InOrder() {
			if count := known[p][state]; count > 0 {
				all[fmt.Sprint(c.Nodes[p].Name, " ", state, " ", c.Nodes[q].Name)] = count
			}
		}
	}
	return all
}

func TestExportsKeepCausalityAndValues(t *testing.T) {
	for seed := range uint64(200) {
		program := synthetic.GenerateProgram(rand.New(rand.NewPCG(seed, 1)), synthetic.ProgramOptions{Nodes: 12, Events: 60, Low: -3, High: 3, AllowSelfAndDuplicates: true})
		c, err := readJSONL(program.FormatJSONL())
		if err != nil {
			t.Fatal(err)
		}
		again, err := readJSONL(captureOutput(t, c.WriteJSONL))
		if err != nil || !reflect.DeepEqual(computeClocks(again), computeClocks(c)) {
			t.Fatalf("seed %d: the trace file differs: %v", seed, err)
		}
		log, err := computation.ReadShiViz(strings.NewReader(captureOutput(t, c.WriteShiViz)), `(?<host>\S*) (?<clock>{.*})\n(?<event>.* x=(?<x>\S+))`)
		if err != nil || len(log.Skipped) > 0 || !reflect.DeepEqual(computeClocks(log.Computation), computeClocks(c)) {
			t.Fatalf("seed %d: the log differs: %v", seed, err)
		}
		for p, state := range c.InOrder() {
			want := int64(program.X(p, state))
			if again.Value(p, state, "x") != want || log.Value(slices.Index(log.Names(), c.Nodes[p].Name), state, "x") != want {
				t.Fatalf("seed %d: event %d of p%d has lost x = %d", seed, state, p, want)
			}
		}
	}
}

func TestBadTracesNameTheirLine(t *testing.T) {
	const send, recv = `{"node":"a","kind":"send","msg":1,"peer":"b"}` + "\n", `{"node":"b","kind":"recv","msg":1,"peer":"a"}` + "\n"
	swap := strings.NewReplacer(`"a"`, `"b"`, `"b"`, `"a"`).Replace
	for text, want := range map[string]string{
		"\n":                                  "it has no events",
		swap(send) + recv:                     "line 2: a receive with no send",
		send + send:                           "line 2: a has sent this message to b already, on line 1",
		swap(recv) + send + recv + swap(send): "line 3: a cycle: b receives what a sends on line 2",
		strings.ReplaceAll(recv+send, `"b"`, `"a"`):  "line 1: a cycle",
		send + `{"node":"a","kind":"init"}`:          "line 2: an init of a after its event on line 1",
		`{"node":"a","kind":"send","peer":"b"}`:      `line 1: the send has no "msg"`,
		`{"node":["a"],"kind":"init"}`:               `line 1: ["a"] cannot name a node`,
		`{"node":"a","kind":"init","vars":3}`:        `line 1: "vars" cannot be a JSON number`,
		`{"node":"a","kind":"init","layer":"other"}`: `unknown layer "algorithm"`,
		`a {"a":1}`: "line 1: this is not a JSON object",
	} {
		if _, err := readJSONL(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

const log = `a {"a":1}
sent load=1 ok=True
b {"b":2, "a":1}
got load=2.5
b {"b":1}
began
`

func TestLogsAsTheyAreSaved(t *testing.T) {
	const pattern = `(?<host>\S*) (?<clock>{.*})\n(?<event>\w+)(?: load=(?<load>\S+))?(?: ok=(?<ok>\S+))?`
	for name, text := range map[string]string{
		"clean": log, "CRLF": strings.ReplaceAll(log, "\n", "\r\n"), "BOM": "\uFEFF" + log, "no last line end": strings.TrimSpace(log),
		"blank lines": strings.ReplaceAll(log, "\nb {", "\n\n \nb {"), "its own pattern": computation.DefaultPattern + "\n\n" + log,
		"spaces at line ends": strings.ReplaceAll(log, "\n", " \n"),
	} {
		got, err := computation.ReadShiViz(strings.NewReader(text), pattern)
		if err != nil {
			t.Fatal(name, err)
		}
		values := []any{got.Value(0, 1, "load"), got.Value(0, 1, "ok"), got.Value(1, 1, "load"), got.Value(1, 2, "load"), got.Nodes[1].Events[2].Text, len(got.Nodes[1].ListReceived(1, 2)), len(got.Skipped)}
		if want := []any{1.0, true, 0.0, 2.5, "got", 1, 0}; !slices.Equal(values, want) {
			t.Errorf("%s: got %v, want %v", name, values, want)
		}
	}
}

func TestBadLogsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nhello\nworld\n":                             "line 2: the pattern",
		log + "a {\"a\":2, \"b\":3}\n":                 "line 7: a receive with no send",
		log + "a {\"a\":1}\n":                          "line 7: event 1 of a is on line 1 already",
		log + "b {\"b\":3}\n":                          "line 7: the clock of a goes back",
		log + "c {\"a\":1}\n":                          "line 7: the clock counts no event of its own",
		log + "c {c}\n":                                `line 7: "{c}" is not a vector clock`,
		log + "a {\"a\":2\nx\na {\"a\":3}\n":           "line 9: this is event 3 of a, and the pattern finds no event 2; it does not match line 7",
		"a {\"a\":1,\"b\":1}\n\nb {\"a\":1,\"b\":1}\n": "line 1: a cycle",
	} {
		if _, err := computation.ReadShiViz(strings.NewReader(text), ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestUTF16IsRead(t *testing.T) {
	wide := func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" }
	if c, err := readJSONL(wide(`{"node": "a", "kind": "internal"}`)); err != nil || c.Nodes[0].Name != "a" {
		t.Errorf("the trace file: %v", err)
	}
	if log, err := computation.ReadShiViz(strings.NewReader(wide("a {\"a\":1}\r\nlock\r\n")), ""); err != nil || log.Nodes[0].Events[1].Text != "lock" {
		t.Errorf("the log: %v", err)
	}
}

func TestALogsTextMayStandAboveOrBelowItsClock(t *testing.T) {
	for _, text := range []string{
		"a {\"a\":1}\nlock\na {\"a\":2}\nunlock\n",
		"A banner\na {\"a\":1}\nlock\na {\"a\":2}\nunlock\n",
		"lock\na {\"a\":1}\nunlock\na {\"a\":2}",
		"\r\nlock\r\na {\"a\":1} \r\nunlock\r\na {\"a\":2}\r\n\r\n",
	} {
		log, err := computation.ReadShiViz(strings.NewReader(text), "")
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if events := log.Nodes[0].Events; events[1].Text != "lock" || events[2].Text != "unlock" {
			t.Errorf("%q has the events %v", text, events)
		}
	}
}

func TestThirdPartyLogs(t *testing.T) {
	corpus := os.Getenv("SQUALL_CORPUS")
	if corpus == "" {
		t.Skip("SQUALL_CORPUS is not set")
	}
	for name, want := range map[string]struct{ nodes, events int }{"chord.log": {8, 1235}, "simpledb.log": {5, 509}} {
		data, err := os.ReadFile(filepath.Join(corpus, "traces", name))
		if err != nil {
			t.Fatal(err)
		}
		log, err := computation.ReadShiViz(strings.NewReader(string(data)), "")
		if err != nil || len(log.Nodes) != want.nodes || log.Len() != want.events || len(log.Skipped) > 0 {
			t.Fatalf("%s: %v", name, err)
		}
		// The messages that were inferred must give back each clock of the file.
		lines, all := strings.Split(string(data), "\n"), computeClocks(log.Computation)
		for p, state := range log.InOrder() {
			line, counted := lines[log.Nodes[p].Events[state].Line-1], 0
			for _, host := range log.Names() {
				if count := all[fmt.Sprint(log.Nodes[p].Name, " ", state, " ", host)]; count > 0 && strings.Contains(strings.ReplaceAll(line, "}", ","), fmt.Sprintf("%q:%d,", host, count)) {
					counted++
				}
			}
			if counted != strings.Count(line, `":`) {
				t.Fatalf("%s: only %d counters of %s came back", name, counted, line)
			}
		}
	}
}

func TestAtomicStepsAndCrashes(t *testing.T) {
	token := trace.MessageID{From: 0, To: 1}
	set := func(name string, value bool) []trace.Var { return []trace.Var{{Name: name, Value: value}} }
	events := trace.Trace{
		{Kind: trace.Init, Vars: set("has", true)},
		{Time: 1, Kind: trace.Send, Msg: token},
		{Time: 1, Kind: trace.Internal, Vars: set("has", false)},
		{Time: 2, Node: 1, Kind: trace.Recv, Msg: token},
		{Time: 2, Node: 1, Kind: trace.Internal, Vars: set("has", false)},
		{Time: 2, Node: 1, Kind: trace.Internal, Vars: set("has", true)},
		{Time: 3, Node: 1, Kind: trace.Internal, Vars: set(node.Crashed, true)},
	}
	for i := range events {
		events[i].Layer = trace.Algorithm
	}
	events = append(events, trace.Event{Time: 4, Kind: trace.Send, Layer: "reliable", Msg: token})
	for whole, want := range map[bool]string{false: "[true true false] [false false false true false]", true: "[true false] [false false true false]"} {
		c, err := computation.FromTrace(events, 2, nil, computation.View{AtomicSteps: whole})
		if err != nil {
			t.Fatal(err)
		}
		var has [2][]any
		for p := range has {
			for state := range c.Nodes[p].Events {
				has[p] = append(has[p], c.Value(p, state, "has"))
			}
		}
		if got := fmt.Sprint(has[0], has[1]); got != want {
			t.Errorf("whole steps %v: got %s, want %s", whole, got, want)
		}
	}
}

// FuzzRead demands that whatever is read, as a log or as a trace file, can be exported and read again.
func FuzzRead(f *testing.F) {
	f.Add(log)
	f.Add(synthetic.GenerateProgram(rand.New(rand.NewPCG(1, 1)), synthetic.ProgramOptions{Nodes: 2, Events: 6, High: 3, AllowSelfAndDuplicates: true}).FormatJSONL())
	f.Fuzz(func(t *testing.T, text string) {
		c, err := readJSONL(text)
		if log, logErr := computation.ReadShiViz(strings.NewReader(text), ""); logErr == nil {
			c, err = log.Computation, nil
		}
		if err != nil {
			return
		}
		if again, err := readJSONL(captureOutput(t, c.WriteJSONL)); err != nil || again.Len() < c.Len() {
			t.Fatal(err)
		}
	})
}
