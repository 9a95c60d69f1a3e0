package linearizability

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

var historyCount = flag.Int("histories", 5000, "how many random histories to compare with Porcupine, for each model")

var builtInModels = []Model{CASRegister, KV, Queue, Stack, Mutex, Set}

// generateSmallHistory draws a history that Porcupine can decide at once, and tries to
// make every other one invalid.
func generateSmallHistory(t *testing.T, m Model, seed uint64) (h history.History, valid bool) {
	random := rand.New(rand.NewPCG(seed, 2))
	shape := synthetic.HistoryOptions{
		Model: m.name, Clients: 1 + random.IntN(5), Operations: 3 + random.IntN(12), HasLateEffects: random.IntN(2) == 0,
		Keys: []int{0, 0, 0, 2}[random.IntN(4)], Values: []int{0, 0, 0, 2, 3, 4}[random.IntN(6)],
		CrashProbability: []float64{0, 0.1, 0.3}[random.IntN(3)],
	}
	switch multiplies, longer := m.name == "queue" || m.name == "stack" || m.name == "kv", seed%8 < 2; {
	case multiplies && longer: // their states multiply with the operations that are open
		shape.Clients, shape.Operations, shape.CrashProbability = min(shape.Clients, 3), 8+shape.Operations, min(shape.CrashProbability, 0.07)
	case multiplies:
		shape.Operations = min(shape.Operations, 14-shape.Clients)
	case longer:
		shape.Operations, shape.CrashProbability = 3*shape.Operations, shape.CrashProbability/2
	}
	for attempt := range 40 {
		if attempt%4 == 0 {
			h = shape.GenerateHistory(random.Uint64())
		}
		if seed%2 == 0 || random.IntN(8) == 0 {
			synthetic.MutateHistory(h, random)
		}
		model, operations, err := synthetic.ToPorcupine(m.name, h)
		if err != nil {
			t.Fatal(err)
		}
		valid = porcupine.CheckOperations(model, operations)
		if !valid || seed%2 == 1 {
			break
		}
	}
	return h, valid
}

func isObservation(e history.Event) bool {
	return e.Type == history.OK && !slices.Contains([]string{"write", "put", "append", "enqueue", "push"}, e.F)
}

func TestAgreesWithPorcupine(t *testing.T) {
	for _, m := range builtInModels {
		t.Run(m.name, func(t *testing.T) {
			invalid := 0
			for seed := range uint64(*historyCount) {
				h, valid := generateSmallHistory(t, m, seed)
				result, witness, err := Explain(t.Context(), h, m, checkers.Budget{})
				want := checkers.Pass
				if !valid {
					want, invalid = checkers.Fail, invalid+1
				} else if !slices.ContainsFunc(h, isObservation) {
					want = checkers.Unknown
				}
				if err != nil || result.Verdict != want {
					t.Fatalf("seed %d: got %v, %v; want %v\n%s", seed, result, err, want, formatJSONL(h))
				}
				if witness != nil && !isRefutedByPorcupine(witness) {
					t.Fatalf("seed %d: the witness by itself is linearizable\n%s\n%s", seed, result.Explanation, formatJSONL(h))
				}
			}
			share := float64(invalid) / float64(*historyCount)
			t.Logf("%d histories, %.1f%% invalid", *historyCount, 100*share)
			if share < 0.4 || share > 0.65 {
				t.Error("about half should be invalid")
			}
		})
	}
}

// Reads that stay open throughout change no verdict, but push the other operations into the later words of a mask.
func TestManyOpenOperations(t *testing.T) {
	for seed := range uint64(600) {
		h, valid := generateSmallHistory(t, CASRegister, seed)
		var calls, completions history.History
		for process := range []int{62, 254, 300}[seed%3] {
			read := history.Event{Process: -1 - process, F: "read", Key: h[0].Key, Value: history.Null}
			calls, read.Type = append(calls, read), history.OK
			completions = append(completions, read)
		}
		result, err := Check(t.Context(), slices.Concat(calls, h, completions), CASRegister, checkers.Budget{})
		if err != nil || result.Verdict == checkers.Unknown || valid != (result.Verdict == checkers.Pass) {
			t.Fatalf("seed %d: got %v, %v; valid is %v", seed, result, err, valid)
		}
	}
}

// Small histories seldom stall the search, so its windows are tested by themselves.
func TestWindowsOfValidHistoriesAreValid(t *testing.T) {
	allowed := stepBudget{tracker: checkers.Budget{}.StartTracker(t.Context())}
	for _, m := range []Model{CASRegister, KV, Mutex} {
		for seed := range uint64(100) {
			h := synthetic.HistoryOptions{Model: m.name, Clients: 4, Operations: 30, Values: 4, CrashProbability: 0.1, HasLateEffects: true}.GenerateHistory(seed)
			s, err := splitByObject(h, &m)
			if err != nil {
				t.Fatal(err)
			}
			o := s.objects[0]
			if m.name == "kv" {
				o.prefixes = newPrefixTable(o)
			}
			for _, anchor := range filterOps(o.ops, func(p op) bool { return !p.optional && p.kind != extend }) {
				if _, refuted := o.findRefutedWindow(anchor, allowed.newSubBudget(1e6)); refuted {
					t.Fatalf("%s, seed %d: a window that ends at %v is refuted\n%s", m, seed, anchor, formatJSONL(h))
				}
				for _, last := range filterOps(o.ops, func(p op) bool { return !p.optional && p.call > anchor.ret }) {
					w := o.buildWindow(anchor, last.ret)
					if m.name != "kv" && last.precondition != none && anchor.call < 4 {
						if _, refuted := o.refuteOneValue(last, allowed.newSubBudget(1e6)); refuted {
							t.Fatalf("%s, seed %d: the value of %v is refuted\n%s", m, seed, last, formatJSONL(h))
						}
					}
					if o.isRefuted(w.ops, allowed.newSubBudget(1e6)) || o.isRefuted(w.withoutRange(w.ops, 1, len(w.ops)/2), allowed.newSubBudget(1e6)) {
						t.Fatalf("%s, seed %d: the window from %v to %v is refuted\n%s", m, seed, anchor, last, formatJSONL(h))
					}
				}
			}
		}
	}
}

// These stall the search, and bring it to one position by spending different crashed operations.
func TestValidHistoriesWithManyCrashesPass(t *testing.T) {
	for seed := range uint64(1000) {
		h := synthetic.HistoryOptions{Model: "kv", Clients: 4, Operations: 100, Values: 4, CrashProbability: 0.4, HasLateEffects: true}.GenerateHistory(seed)
		if result, err := Check(t.Context(), h, KV, checkers.Budget{}); err != nil || result.Verdict != checkers.Pass {
			t.Fatalf("seed %d: got %v, %v", seed, result, err)
		}
	}
}

func TestKeysThatRunOutOfStepsAreTriedAgain(t *testing.T) {
	for seed := range uint64(100) {
		h, valid := generateSmallHistory(t, KV, seed)
		hurried, tried := KV, map[*object]bool{}
		hurried.decide = func(o *object, allowed *stepBudget) objectResult {
			if !tried[o] {
				tried[o], allowed.remainingSteps = true, 0
			}
			return KV.decide(o, allowed)
		}
		result, err := Check(t.Context(), h, hurried, checkers.Budget{})
		if err != nil || len(tried) > 0 && (result.Verdict == checkers.Unknown || valid != (result.Verdict == checkers.Pass)) {
			t.Fatalf("seed %d: got %v, %v; valid is %v", seed, result, err, valid)
		}
	}
}

func TestUsageLogsAreComparedInEveryGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	p, counts := &searchPlan{crashedGroups: make([]crashedOpGroup, 3), usageLog: make([]usageEntry, 1)}, make([][3]int, 1)
	for range 60 {
		previous, sort := random.Int32N(int32(len(counts))), random.Int32N(3)
		counts = append(counts, counts[previous])
		counts[p.recordUsage(previous, sort)][sort]++
	}
	for i, a := range counts {
		for j, b := range counts {
			if want := a[0] <= b[0] && a[1] <= b[1] && a[2] <= b[2]; p.isUsageSubset(int32(i), int32(j)) != want {
				t.Fatalf("%v within %v should be %v", a, b, want)
			}
		}
	}
}

// isRefutedByPorcupine reports whether Porcupine, too, refutes the operations of a witness.
func isRefutedByPorcupine(w *Witness) bool {
	model, operations := w.object.toPorcupine(w.ops)
	if w.start != nil {
		model.Init = func() any { return w.start.state }
	}
	return !porcupine.CheckOperations(model, operations)
}

func formatJSONL(h history.History) string {
	var text strings.Builder
	if err := h.WriteJSONL(&text); err != nil {
		return err.Error()
	}
	return text.String()
}
