package quicksort

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, sample := range []string{"?7<0", "!7>3,5,-1,5", "?7<0,", "?7<2,1", "?<0", "?1<1,9223372036854775808", "?1< 1,2", "<"} {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(m.String()); err != nil || again.String() != m.String() || len(m.Numbers) != strings.Count(text, ",") {
			t.Errorf("%q is read as %v: %v", text, m, err)
		}
	})
}

// newTestSorter returns a sorter with these peers, which has split 1, 2, 2, 2, 2, 3 at 2.
func newTestSorter(t *testing.T, peers ...string) (s *Sorter, sent *[]string, outputs *[][]int64) {
	sent, outputs = new([]string), new([][]int64)
	s = New(Config{Send: func(line string) { *sent = append(*sent, line) }, Random: rand.New(rand.NewPCG(1, 1)), Grain: 1, Divide: PartitionThreeWay})
	s.lastID = 6
	for _, line := range peers {
		if err := s.Receive(line); err != nil {
			t.Fatal(err)
		}
	}
	s.Submit([]int64{3, 2, 2, 2, 2, 1}, func(sorted []int64) { *outputs = append(*outputs, sorted) })
	return s, sent, outputs
}

func requireOneOutput(t *testing.T, outputs [][]int64) {
	t.Helper()
	if len(outputs) != 1 || !slices.Equal(outputs[0], []int64{1, 2, 2, 2, 2, 3}) {
		t.Errorf("the outputs are %v", outputs)
	}
}

func TestADepartedPeersSidesGoToAnotherAndOnlyRightResultsCount(t *testing.T) {
	s, sent, outputs := newTestSorter(t, "+1 a\n")
	for _, line := range []string{"+2 b\n", "!1 !7<1,1\n", "!1 !7<1,1\n", "-1\n", "!2 !7>1,4\n", "!2 !7>0\n", "!2 !7>1,3\n", "!2 !7>1,3\n"} {
		if err := s.Receive(line); (err != nil) != (line == "!2 !7>1,4\n" || line == "!2 !7>0\n") {
			t.Errorf("%q gave %v", line, err)
		}
	}
	if !slices.Equal(*sent, []string{"!1 ?7<1,1\n", "!1 ?7>1,3\n", "!2 ?7>1,3\n"}) {
		t.Errorf("it sent %q", *sent)
	}
	requireOneOutput(t, *outputs)
}

func TestUnresponsivePeersTaskIsSortedLocally(t *testing.T) {
	s, sent, outputs := newTestSorter(t, "+1 a\n")
	_ = s.Receive("!1 ?1<1,5\n")
	for range maxAttempts * maxRetryTicks {
		s.Tick()
	}
	if len(*sent) != 2*maxAttempts+1 || len(s.sides)+len(s.open)+len(s.tasks) > 0 {
		t.Errorf("it sent %d lines, and holds %v and %v", len(*sent), s.open, s.tasks)
	}
	requireOneOutput(t, *outputs)
}
