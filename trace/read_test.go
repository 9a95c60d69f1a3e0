package trace

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"example.com/squall/topology"
)

func newSampleTrace() Trace {
	request := MessageID{From: topology.Client(0), To: 1, Step: 1}
	return Trace{
		{Node: 0, Kind: Init, Layer: Algorithm, Vars: []Var{{"a", true}, {"b", int64(1<<62 + 1)}, {"c", 0.5}, {"d", "<\n>"}, {"e", []int64{1, 2}}, {"f", []int64(nil)}}},
		{Time: 123456789, Node: topology.Client(0), Kind: Send, Layer: Client, Msg: request, Type: "Request", Text: "Request{é}"},
		{Time: 98765432101234, Node: 1, Kind: Recv, Layer: Client, Msg: request, Type: "Request", Forged: true},
	}
}

func formatJSONL(t testing.TB, events Trace) string {
	var text strings.Builder
	if err := events.WriteJSONL(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestReadUndoesWrite(t *testing.T) {
	clean := formatJSONL(t, newSampleTrace())
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\uFEFF" + clean,
		"blank lines": strings.ReplaceAll(clean, "\n", "\n \n"), "no last line end": strings.TrimSpace(clean),
	} {
		if got, err := ReadJSONL(strings.NewReader(text)); err != nil || !reflect.DeepEqual(got, newSampleTrace()) {
			t.Errorf("%s: read %+v, %v", name, got, err)
		}
	}
}

func TestReadNamesTheBadLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"node":"n0","kind":"se`:                           "line 2: the JSON object is cut off",
		`{"kind":"init"}`:                                   `line 2: the event has no "node"`,
		`{"node":"x","kind":"init"}`:                        `line 2: "x" is not a node`,
		`{"node":"n0","kind":"jump"}`:                       `line 2: unknown kind "jump"`,
		`{"node":"n0","kind":"send"}`:                       `line 2: the send has no "peer"`,
		`{"node":"n0","kind":"init","time_seconds":1e300}`:  "line 2: the time must be",
		`{"node":"n0","kind":"init","vars":{"x":{"y":[]}}}`: `line 2: the variable "x": its value is not`,
	} {
		if _, err := ReadJSONL(strings.NewReader("\n" + line)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

// FuzzReadJSONL demands that whatever is read can be written and read again, with the same nodes at the same times.
func FuzzReadJSONL(f *testing.F) {
	f.Add([]byte(formatJSONL(f, newSampleTrace())))
	f.Add([]byte(`{"node":"c3","kind":"recv","peer":"2","msg":7,"vars":{"x":-0.0,"y":1e30}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := ReadJSONL(bytes.NewReader(data))
		if err != nil {
			return
		}
		second, err := ReadJSONL(strings.NewReader(formatJSONL(t, first)))
		if err != nil || len(second) != len(first) {
			t.Fatalf("%d events came back as %d: %v", len(first), len(second), err)
		}
		for i, a := range first {
			if b := second[i]; a.Node != b.Node || a.Kind != b.Kind || a.Time != b.Time || a.Msg.To != b.Msg.To || a.Text != b.Text {
				t.Fatalf("%+v came back as %+v", a, b)
			}
		}
	})
}
