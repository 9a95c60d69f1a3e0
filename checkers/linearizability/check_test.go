package linearizability_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"example.com/squall/checkers"
	"example.com/squall/checkers/linearizability"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

var models = map[string]linearizability.Model{
	"cas-register": linearizability.CASRegister, "kv": linearizability.KV, "queue": linearizability.Queue,
	"stack": linearizability.Stack, "mutex": linearizability.Mutex, "linearizable-set": linearizability.Set,
	"tally": linearizability.FromPorcupine(counterModel, convertCounterOperation),
}

// counterModel is a user's own model, with no bound on its states.
var counterModel = porcupine.Model{
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		if input == 13 {
			panic("unlucky")
		}
		return output == nil || output == state, state.(int) + input.(int)
	},
}

func convertCounterOperation(call, completion history.Event) (input, output any, err error) {
	switch {
	case call.F == "add":
		input, err = strconv.Atoi(string(call.Value))
		return input, nil, err
	case call.F != "read":
		return nil, nil, errors.New("a tally has add and read")
	case completion.Type == history.OK:
		output, err = strconv.Atoi(string(completion.Value))
	}
	return 0, output, err
}

func checkHistory(t *testing.T, model string, h history.History, budget checkers.Budget) string {
	t.Helper()
	return synthetic.FormatResult(linearizability.Check(t.Context(), h, models[model], budget))
}

func TestExplanations(t *testing.T) {
	for _, c := range [][3]string{
		{"cas-register", "0 invoke write 3; 0 info write 3; 1 write 4; 1 read 4; 1 read 3", "pass"},
		{"cas-register", "0 invoke write 3; 0 info write 3; 1 write 4; 1 read 4", "pass"},
		{"cas-register", "1 invoke read nil; 0 invoke write 3; 0 fail write 3; 1 ok read 3", `fail read 3 (line 4) is impossible: write 3 (line 3) failed; it could have seen only null
  lines 1-4  process 1: read 3
  lines 2-3  process 0: write 3 (failed)`},
		{"cas-register", "0 write 1; 0 write 2; 2 invoke write 5; 1 read 1", `fail read 1 (line 7) is stale: write 2 (line 4) had replaced 1; it could have seen only 2 or 5
  lines 1-2  process 0: write 1
  lines 3-4  process 0: write 2
  lines 6-7  process 1: read 1`},
		{"cas-register", "0 invoke write 1; 1 invoke write 2; 2 read 1; 2 read 2; 2 read 1", "fail read 1 (line 8) is stale: read 2 (line 6) had finished, and is newer, as read 1 (line 4) ended before it began"},
		{"cas-register", "0 write 1; 0 invoke cas [1 2]; 1 cas [1 3]; 0 ok cas [1 2]", "fail cas [1,2] (line 6) and cas [1,3] (line 5) both replaced 1"},
		{"cas-register", "0 invoke write 1; 1 read 1; 1 write 2; 1 read 1; 1 write 1", "fail read 1 (line 7) cannot be explained: from the initial state, no order"},
		// An open swap cannot stand in for a crashed one from another value.
		{"cas-register", "0 write 1; 0 write 1; 1 invoke cas [1 2]; 2 invoke cas [0 2]; 0 read 2; 0 write 0; 2 ok cas [0 2]", "pass"},
		{"cas-register", "0 invoke write 1; 0 fail write 1", "unknown no operation succeeded"},
		{"cas-register", "0 enqueue 1", `line 1: unknown cas-register operation "enqueue"; use one of: read, write, cas`},
		{"cas-register", "0 cas 1", "line 1: cas needs [from, to]"},
		{"cas-register", "0 invoke write 1; 0 ok write 2", "line 2: write of 1 completes with 2"},
		{"cas-register", "0 invoke read [7 nil]", "line 1: read is called with [7,null], which looks like a [key, value] tuple"},
		{"kv", `0 get nil; 0 append "a"; 0 append "b"; 1 get "ba"`, `fail get "ba" (line 8) cannot be explained: after get null (line 2), no order`},
		// An append that a put may have hidden cannot stand in for an equal one that must show.
		{"kv", `0 invoke append "a"; 1 put "b"; 2 invoke append "a"; 1 get "ba"; 0 ok append "a"; 2 ok append "a"; 1 get "ba"`, "pass"},
		{"kv", "0 put 1", "line 1: the model kv holds strings"},
		{"queue", "0 enqueue 1; 0 enqueue 2; 1 dequeue 2", "fail dequeue 2 (line 6) is out of turn: 1 went in before it and had not come out"},
		{"queue", "0 enqueue 1; 0 enqueue 2; 2 invoke dequeue nil; 1 dequeue 2", "pass"},
		{"queue", "0 enqueue 1; 1 dequeue nil", "fail dequeue null (line 4) found the queue empty, but 1 was in it all the while"},
		{"queue", "0 enqueue 1; 1 dequeue 1; 1 dequeue 1", "fail dequeue 1 (line 6) repeats dequeue 1 (line 4)"},
		{"queue", "0 enqueue nil", "line 1: cannot enqueue null"},
		{"stack", "0 push 1; 0 push 2; 1 pop 1", "fail pop 1 (line 6) is out of turn: 2 went in on top of it and had not come out"},
		// The push of 3 is open all through the stay of 6, and yet 3 is not at the bottom of it.
		{"stack", "9 invoke push 3; 0 push 6; 0 pop 6; 9 ok push 3; 0 push 7; 0 pop 3; 0 pop 7", "fail pop 3 (line 10) is out of turn: 7 went in on top"},
		{"stack", "0 push 1; 1 pop 2", "fail pop 2 (line 4) is impossible: nothing had inserted 2"},
		{"stack", "0 push 1; 0 push 2; 1 pop 1; 2 invoke pop nil", "fail pop 1 (line 6) is out of turn: 2 was in the way"},
		{"stack", "0 invoke push 1; 1 invoke push 2; 0 ok push 1; 1 ok push 2; 0 push 3; 1 pop 1; 1 pop 2; 1 pop 3", "fail pop 1 (line 8) is out of turn: 3 went in on top"},
		{"stack", "0 push 1; 0 push 2; 0 push 3; 2 invoke pop nil; 1 pop 1", "fail pop 1 (line 9) is out of turn: 3 was in the way"},
		{"stack", "0 push 1; 0 push 1; 0 push 2; 1 pop 1", "fail no order explains pop 1 (line 8): the longest that is legal leaves [2, 1, 1]"},
		{"mutex", "0 acquire nil; 1 acquire nil", "fail acquire (line 4) needs the mutex free, but acquire (line 2) had left it held"},
		{"linearizable-set", "0 add [1 true]; 1 contains [1 false]", "fail contains [1,false] (line 4) needs its element absent"},
		{"linearizable-set", "0 add 1", "line 2: in a linearizable-set this add completes with [1,true] or [1,false]"},
		{"tally", strings.Repeat("0 add 1; ", 9) + "1 read 9", "pass"},
		{"tally", strings.Repeat("0 add 1; ", 9) + "1 read 8", "fail no order explains read 8 (line 20): the longest that is legal leaves 9"},
		{"tally", "0 add 1; 0 write 1", "line 3: a tally has add and read"},
		{"tally", "0 add 13", "the model panicked: unlucky"},
	} {
		if got := checkHistory(t, c[0], synthetic.ParseScript(c[1]), checkers.Budget{}); !strings.HasPrefix(got, c[2]) {
			t.Errorf("%s: %s\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestLongHistoriesGetShortWitnesses(t *testing.T) {
	for _, shape := range []synthetic.HistoryOptions{
		{Model: "cas-register", Clients: 50, Operations: 100_000, CrashProbability: 0.2},
		{Model: "cas-register", Clients: 20, Operations: 50_000, Values: 5, CrashProbability: 0.01},
		{Model: "cas-register", Clients: 100, Operations: 10_000, Values: 3},
		{Model: "cas-register", Clients: 400, Operations: 10_000, Values: 2},
		{Model: "kv", Clients: 10, Operations: 10_000},
		{Model: "queue", Clients: 100, Operations: 50_000, CrashProbability: 0.01},
		{Model: "stack", Clients: 100, Operations: 50_000, CrashProbability: 0.01},
	} {
		h := shape.GenerateHistory(1)
		if got := checkHistory(t, shape.Model, h, checkers.Budget{}); got != "pass " {
			t.Errorf("%v: %s", shape, got)
		}
		synthetic.InjectViolation(h, shape)
		got := checkHistory(t, shape.Model, h, checkers.Budget{})
		if !strings.HasPrefix(got, "fail") || strings.Count(got, "\n") > 9 || got != checkHistory(t, shape.Model, h, checkers.Budget{}) {
			t.Errorf("%v, spoilt: %s", shape, got)
		}
	}
}

// newHardCounterHistory returns a history that no search decides: many open adds that no subset of can make the read.
func newHardCounterHistory(f string, read string) history.History {
	var steps []string
	for i := range 60 {
		steps = append(steps, fmt.Sprintf("%d invoke %s %d", i, f, 2<<(i%2)))
	}
	return synthetic.ParseScript(strings.Join(steps, ";") + ";99 " + read)
}

// newHardRegisterHistory is as hard for a register. Its swaps go round the first twelve values in
// countless orders, but none leads to the two that go round the next two.
func newHardRegisterHistory() history.History {
	steps := []string{"0 write 0"}
	for _, kind := range []string{"invoke", "ok"} {
		for i := range 144 {
			steps = append(steps, fmt.Sprintf("%d %s cas [%d %d]", i+1, kind, i/12, i%12))
		}
		steps = append(steps, "200 "+kind+" cas [12 13]", "201 "+kind+" cas [13 12]")
	}
	return synthetic.ParseScript(strings.Join(steps, ";"))
}

func TestBudgets(t *testing.T) {
	const memory = 4_000_000
	for model, h := range map[string]history.History{"tally": newHardCounterHistory("add", "read 1"), "cas-register": newHardRegisterHistory()} {
		got := checkHistory(t, model, h, checkers.Budget{Time: 50 * time.Millisecond})
		if !strings.HasPrefix(got, "unknown the time budget of 50ms ran out at ") || !strings.Contains(got, "operations put in order") {
			t.Errorf("%s: %s", model, got)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got = checkHistory(t, model, h, checkers.Budget{Memory: memory})
		runtime.ReadMemStats(&after)
		if !strings.HasPrefix(got, "unknown the memory budget of 4 MB ran out") || after.HeapSys > before.HeapSys+4*memory {
			t.Errorf("%s: the heap went from %d to %d: %s", model, before.HeapSys, after.HeapSys, got)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if got := synthetic.FormatResult(linearizability.Check(ctx, h, models[model], checkers.Budget{})); !strings.Contains(got, "interrupted") {
			t.Errorf("%s: %s", model, got)
		}
	}
}

// Laying out a search comes before the budget is first asked, so it must not be quadratic.
func TestChainOfCrashedSwaps(t *testing.T) {
	chain := func(length int) history.History {
		h := synthetic.ParseScript("0 write 0; 0 write 0")
		for i := length; i > 0; i-- {
			h = append(h, history.Event{Process: i, Type: history.Invoke, F: "cas", Value: history.Pair(history.Int(i-1), history.Int(i))})
		}
		return append(h, synthetic.ParseScript(fmt.Sprintf("0 read %d; 0 write 0; 0 read 0", length))...)
	}
	if got := checkHistory(t, "cas-register", chain(50), checkers.Budget{}); !strings.HasPrefix(got, "pass") {
		t.Error(got)
	}
	if got := checkHistory(t, "cas-register", chain(200_000), checkers.Budget{Time: time.Nanosecond}); !strings.HasPrefix(got, "unknown the time budget") {
		t.Error(got)
	}
}

func TestTheZeroModelIsAnError(t *testing.T) {
	if got := checkHistory(t, "none", synthetic.ParseScript("0 read nil"), checkers.Budget{}); !strings.HasPrefix(got, "the zero Model") {
		t.Error(got)
	}
}

func TestTheLimitOfOpenOperations(t *testing.T) {
	for open, want := range map[int]string{4096: "pass", 4097: "unknown the limit of 4096 open operations"} {
		h := synthetic.ParseScript("0 write 1; 0 write 1")
		for _, kind := range []history.Type{history.Invoke, history.OK} {
			for process := range open {
				h = append(h, history.Event{Process: process, Type: kind, F: "read", Value: "1"})
			}
		}
		if got := checkHistory(t, "cas-register", h, checkers.Budget{}); !strings.HasPrefix(got, want) {
			t.Errorf("%d: %s", open, got)
		}
	}
}

func TestHardKeyDoesNotHideViolation(t *testing.T) {
	plain := synthetic.ParseScript("300 write 1; 300 read 2")
	for i := range plain {
		plain[i].Key = `"k"`
	}
	if got := checkHistory(t, "cas-register", slices.Concat(newHardRegisterHistory(), plain), checkers.Budget{}); !strings.HasPrefix(got, `fail key "k": read 2`) {
		t.Error(got)
	}
}

func TestVisualizationIsSmallAndEscaped(t *testing.T) {
	shape := synthetic.HistoryOptions{Model: "cas-register", Clients: 30, Operations: 3000, CrashProbability: 0.5}
	const hostile = `"<img src=x onerror=alert(1)></script>"`
	h := slices.Concat(synthetic.ParseScript("9000 write "+hostile), shape.GenerateHistory(1), synthetic.ParseScript("9000 read "+hostile))
	_, witness, err := linearizability.Explain(t.Context(), h, linearizability.CASRegister, checkers.Budget{})
	if err != nil || witness == nil {
		t.Fatal(witness, err)
	}
	var page strings.Builder
	if err := witness.Draw(&page, nil); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); len(text) > 200_000 || strings.Contains(text, "<img") ||
		!strings.Contains(text, `"StateDescription":"{\u0026#34;\u0026lt;img`) {
		t.Errorf("the page has %d bytes, or holds a value as markup", len(text))
	}
}

func TestRecordedHistories(t *testing.T) {
	corpus := os.Getenv("SQUALL_CORPUS")
	if corpus == "" {
		t.Skip("SQUALL_CORPUS is not set")
	}
	verdicts, err := os.ReadFile(filepath.Join(corpus, "histories", "etcd", "verdicts.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	judge := func(model, path, want string) {
		text, err := os.ReadFile(filepath.Join(corpus, "histories", path))
		if err != nil {
			t.Fatal(err)
		}
		format, _ := history.DetectFormat(path)
		file, err := history.Read(strings.NewReader(string(text)), format)
		if err != nil {
			t.Fatal(path, err)
		}
		if got := checkHistory(t, model, file.History, checkers.Budget{}); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	for line := range strings.Lines(string(verdicts)) {
		judge("cas-register", "etcd/"+strings.Fields(line)[0], strings.Fields(line)[1])
	}
	for _, clients := range []string{"01", "10", "50"} {
		judge("kv", "kv/c"+clients+"-ok.txt", "pass")
		judge("kv", "kv/c"+clients+"-bad.txt", "fail")
	}
}

func BenchmarkSmallKeyedHistory(b *testing.B) {
	h := synthetic.HistoryOptions{Model: "cas-register", Clients: 5, Operations: 100, Keys: 3, CrashProbability: 0.03}.GenerateHistory(1)
	for b.Loop() {
		if result, _ := linearizability.Check(b.Context(), h, linearizability.CASRegister, checkers.Budget{}); result.Verdict != checkers.Pass {
			b.Fatal(result)
		}
	}
}
