package refusal_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/checkers/refusal"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

func isAlwaysMismatch(*history.Event) bool { return true }

func TestCheck(t *testing.T) {
	const refused = "1 invoke cas [1 2]; 1 fail cas nil"
	for script, want := range map[string]string{
		"0 write 1;" + refused:                                     "fail cas [1,2] (line 4) was refused for a mismatch, but the register held 1",
		"0 write 3; 0 cas [3 1];" + refused:                        "fail",
		"0 invoke write 1; 2 read 1;" + refused:                    "fail",
		"0 write 1; 2 invoke write 3;" + refused + "; 0 read 1":    "fail",
		"0 write 1; 2 invoke write 3; 2 fail write 3;" + refused:   "fail",
		"0 write 1;" + refused + "; 0 write 3":                     "fail",
		"0 write 1; 0 write 3;" + refused:                          "pass",
		"2 invoke write 3; 2 info write 3; 0 write 1;" + refused:   "pass",
		"2 invoke write 3; 0 write 1; 2 ok write 3;" + refused:     "pass",
		"0 invoke write 1;" + refused + "; 0 ok write 1; 0 read 1": "pass",
		refused: "pass",
	} {
		if got := synthetic.FormatResult(refusal.Check(synthetic.ParseScript(script), isAlwaysMismatch)); !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

// generateHistory runs a real register under four clients. It wrongly refuses the given share of the compare-and-sets.
func generateHistory(random *rand.Rand, lies float64) (h history.History) {
	type pending struct {
		history.Event
		applied bool
	}
	open, held, last := map[int]*pending{}, history.Null, 0
	for range 90 {
		client := random.IntN(4)
		switch p := open[client]; {
		case p == nil:
			last++
			e := []history.Event{{F: "read", Value: history.Null}, {F: "write", Value: history.Int(last)}, {F: "cas", Value: history.Pair(held, history.Int(last))}}[random.IntN(3)]
			e.Process = last
			h, open[client] = append(h, e), &pending{Event: e}
		case !p.applied:
			p.applied, p.Type = true, history.OK
			switch from, to, _ := p.Value.Split(); {
			case p.F == "read":
				p.Value = held
			case p.F == "write":
				held = p.Value
			case from != held || random.Float64() < lies:
				p.Type = history.Fail
			default:
				held = to
			}
		default:
			if random.IntN(20) == 0 {
				p.Type = history.Info
			}
			h, open[client] = append(h, p.Event), nil
		}
	}
	return h
}

func TestOnlyIncorrectRefusalsFail(t *testing.T) {
	caught := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		if result, err := refusal.Check(generateHistory(random, 0), isAlwaysMismatch); err != nil || result.Verdict != checkers.Pass {
			t.Fatalf("seed %d: %v, %v", seed, result, err)
		}
		if result, _ := refusal.Check(generateHistory(random, 0.5), isAlwaysMismatch); result.Verdict == checkers.Fail {
			caught++
		}
	}
	if caught < 300 {
		t.Errorf("only %d of 3000 liars were caught", caught)
	}
}
