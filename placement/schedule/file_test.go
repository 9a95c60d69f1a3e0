package schedule

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"example.com/squall/internal/dot"
)

// FuzzGraph demands that a graph in JSON or DOT survives being written, and can be scheduled.
func FuzzGraph(f *testing.F) {
	f.Add([]byte(`{"name": "g", "time": [3, 7.5, 0], "edges": [[0, 1, 7], [0, 2]]}`))
	f.Add([]byte(`digraph { node [time=1]; a [cost=2.5]; a -> {b c} [delay=3]; b -> c [label=1] }`))
	f.Fuzz(func(t *testing.T, text []byte) {
		g, err := parseJSON(text)
		if drawn, notDOT := dot.Parse("g", text); notDOT == nil {
			g, err = fromDOT(drawn)
		}
		if err != nil || g.Validate() != nil {
			return
		}
		var written bytes.Buffer
		if err := g.Write(&written); err != nil {
			t.Fatal(err)
		}
		if again, err := parseJSON(written.Bytes()); err != nil || !slices.Equal(again.Time, g.Time) || !slices.Equal(again.Edges, g.Edges) {
			t.Errorf("%+v is read back as %+v, %v", g, again, err)
		}
		if r := mustSolve(t, g, 2); r.Best().Makespan > g.TotalWork()*(1+1e-9) {
			t.Errorf("%v is slower than one processor", r.Best().Makespan)
		}
	})
}

func TestMisspelledDelayIsRejected(t *testing.T) {
	for attrs, want := range map[string]string{
		"dealy=3": `a -> b: unknown attribute "dealy"; did you mean "delay"?`, "color=red, dir=forward, style=bold, penwidth=2": "<nil>",
		"label=7": "a -> b has label=7 but no delay; write [delay=7], or [delay=0] if it has none", "label=7, delay=0": "<nil>",
		"latency=2.5": "a -> b has latency=2.5 but no delay; write [delay=2.5], or [delay=0] if it has none", "label=copy": "<nil>",
	} {
		drawn, err := dot.Parse("g", []byte("digraph { node [time=1]; a -> b ["+attrs+"] }"))
		if err == nil {
			_, err = fromDOT(drawn)
		}
		if fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", attrs, err, want)
		}
	}
}
