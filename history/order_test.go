package history_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/squall/history"
)

// generateConcatenatedLogs returns the logs of some clients one after another, with many equal times.
func generateConcatenatedLogs(random *rand.Rand) string {
	var text strings.Builder
	for process := range 2 + random.IntN(3) {
		now := 0
		for i := range 2 * (1 + random.IntN(4)) {
			now += random.IntN(2)
			fmt.Fprintf(&text, "{:process %d :type :%v :f :read :time %d :at %[3]d}\n", process, history.Type(i%2), now)
		}
	}
	return text.String()
}

// TestTimeOrderMatchesTheTimes checks every pair of operations. One that ended at an earlier time must precede
// the other. With equal times it may do so only in its own process, once RelaxTies has removed the choices.
func TestTimeOrderMatchesTheTimes(t *testing.T) {
	relaxedCount := 0
	for seed := range uint64(500) {
		text := generateConcatenatedLogs(rand.New(rand.NewPCG(seed, 0)))
		file, err := history.ReadInOrder(strings.NewReader(text), history.EDN, history.TimeOrder)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := file.History.Operations(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		processOfLine := map[int32]int{}
		for _, e := range file.History {
			processOfLine[e.Line] = e.Process
		}
		if relaxed := file.RelaxTies(); relaxed != nil {
			file = relaxed
			relaxedCount++
		}
		h := file.History
		operations, err := h.Operations()
		if err != nil || 2*len(operations) != strings.Count(text, "\n") {
			t.Fatalf("seed %d: %d operations, %v", seed, len(operations), err)
		}
		for _, a := range operations {
			if expected := fmt.Sprint(":at ", int(h[a.Call].Time)); file.OtherFields(int(a.Call)) != expected {
				t.Fatalf("seed %d: event %d lost its field %s", seed, a.Call, expected)
			}
			for _, b := range operations {
				end, start := h[a.Completion], h[b.Call]
				mayTie := end.Time == start.Time && processOfLine[end.Line] == processOfLine[start.Line]
				if precedes := a.Completion < b.Call; !mayTie && precedes != (end.Time < start.Time) {
					t.Fatalf("seed %d: line %d precedes line %d: %v\n%s", seed, end.Line, start.Line, precedes, text)
				}
			}
		}
	}
	if relaxedCount < 100 || relaxedCount > 400 {
		t.Errorf("%d of 500 histories had ambiguous ties, which tests one side too little", relaxedCount)
	}
}

func TestNemesisEntriesFollowTimeOrder(t *testing.T) {
	const text = `{:process 0 :type :invoke :f :read :time 50}
{:process 0 :type :ok :f :read :time 60}
{:process :nemesis :type :info :f :stop :time 55}
{:process :nemesis :type :info :f :start}
{:process 1 :type :invoke :f :read :time 10}
{:process 1 :type :info :f :read}`
	file, err := history.Read(strings.NewReader(text), history.EDN)
	if err != nil {
		t.Fatal(err)
	}
	isSorted := slices.IsSortedFunc(file.History, func(a, b history.Event) int { return cmp.Compare(b.Process, a.Process) })
	start, stop := file.Nemesis[0], file.Nemesis[1]
	if !isSorted || start.F != "start" || start.NextEventIndex != 0 || stop.NextEventIndex != 3 {
		t.Errorf("got %v and %v", file.History, file.Nemesis)
	}
}

func TestTimesThatContradictLinesAreUsed(t *testing.T) {
	for name, text := range map[string]string{
		"slow operations do not excuse a lag": `{:process 0 :type :invoke :f :write :value 1 :time 0}
			{:process 0 :type :ok :f :write :value 1 :time 1000}
			{:process 0 :type :invoke :f :write :value 2 :time 1001}
			{:process 1 :type :invoke :f :read :time 2100}
			{:process 1 :type :ok :f :read :value 1 :time 2110}
			{:process 0 :type :ok :f :write :value 2 :time 2000}`,
		"times without a zone": `{:process 0 :type :invoke :f :read :time "2024-01-01T10:00:02.5"}
			{:process 0 :type :ok :f :read :time "2024-01-01T10:00:03"}
			{:process 1 :type :invoke :f :read :time "2024-01-01T10:00:00.100"}
			{:process 1 :type :ok :f :read :time "2024-01-01 10:00:01"}`,
	} {
		file, err := history.Read(strings.NewReader(text), history.EDN)
		if err != nil || file.Order != history.TimeOrder {
			t.Errorf("%s: got %+v, %v", name, file, err)
		}
	}
}
