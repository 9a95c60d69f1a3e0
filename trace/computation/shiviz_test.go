package computation_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"example.com/squall/trace/computation"
)

const loadPattern = `(?<host>\S*) (?<clock>{.*})\nload (?<load>.*)`

func TestLogAsEditorsSaveIt(t *testing.T) {
	for _, end := range []string{"\n", "\r", "\r\n", " \t\n"} {
		got, err := computation.ReadShiViz(strings.NewReader(`a {"a":1}`+end+"load 5"+end), loadPattern)
		if err != nil || got.Value(0, 1, "load") != int64(5) {
			t.Errorf("%q: %+v, %v", end, got, err)
		}
	}
}

func TestManyHostsAreRefused(t *testing.T) {
	var inits, clocks strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&inits, `{"node": %d, "kind": "init"}`+"\n", i)
		fmt.Fprintf(&clocks, `"h%d":1,`, i)
	}
	if _, err := readJSONL(inits.String()); err == nil || err.Error() != "line 10001: over the limit of 10000 nodes" {
		t.Error(err)
	}
	_, wide, _ := strings.Cut(clocks.String(), `"h1":1,`)
	text := "a {" + wide + `"a":1}` + "\nx\n" + strings.Repeat(`a {"a":1}`+"\nx\n", 10_000)
	if _, err := computation.ReadShiViz(strings.NewReader(text), ""); err == nil || !strings.Contains(err.Error(), "events times hosts are over the limit") {
		t.Error(err)
	}
}

// FuzzPattern demands that a log which any pattern reads is exported with the same clocks.
func FuzzPattern(f *testing.F) {
	f.Add("a {\"a\":1}\nload 5\nb {\"a\":1, \"b\":1}\nload x\n", loadPattern)
	f.Add("[a] {\"a\":1} hello\n", `^\[(?<host>\w+)\] (?<clock>{.*?})( (?<event>.*))?`)
	f.Fuzz(func(t *testing.T, text, pattern string) {
		first, err := computation.ReadShiViz(strings.NewReader(text), pattern)
		if err != nil {
			return
		}
		again, err := readJSONL(captureOutput(t, first.WriteJSONL))
		if err != nil || len(again.Nodes) != len(first.Nodes) || again.Len() == first.Len() && !reflect.DeepEqual(computeClocks(again), computeClocks(first.Computation)) {
			t.Errorf("%v, from\n%s", err, captureOutput(t, first.WriteJSONL))
		}
	})
}
