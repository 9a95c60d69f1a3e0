package txn_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/checkers/txn"
	"example.com/squall/history"
)

// generateConcurrentHistory returns a history like those of Maelstrom's workloads.
func generateConcurrentHistory(model txn.Model, isolation isolation, transactions int) history.History {
	d := database{Rand: rand.New(rand.NewPCG(1, 2)), model: model, isolation: isolation, clients: 10, keys: 10, writesPerKey: 16, crashes: 0.01}
	return d.run(transactions).history
}

func TestEachDatabaseKeepsItsLevelAndNoMore(t *testing.T) {
	for _, model := range []txn.Model{txn.ListAppend, txn.RWRegister} {
		for isolation, keeps := range map[isolation]txn.Level{
			inPlace: -1, snapshotWithoutConflictCheck: txn.ReadCommitted, firstCommitterWins: txn.SnapshotIsolation, staleReads: txn.Serializable, atomic: txn.StrictSerializable,
		} {
			if isolation == snapshotWithoutConflictCheck && model == txn.ListAppend {
				keeps = txn.ReadUncommitted // a transaction reads its append on top of a list that it does not end up on
			}
			if isolation == inPlace && model == txn.RWRegister {
				keeps = txn.ReadUncommitted // its write cycles leave no trace in these reads
			}
			h := generateConcurrentHistory(model, isolation, 5000)
			for level := range txn.StrictSerializable + 1 {
				want := checkers.Fail
				if level <= keeps {
					want = checkers.Pass
				}
				if report, err := txn.Check(t.Context(), h, model, level, checkers.Budget{}); err != nil || report.Verdict != want {
					t.Errorf("%v, isolation %d: got %v, %v", model, isolation, report.Result, err)
				}
			}
		}
	}
}

func TestBudgets(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, model := range []txn.Model{txn.ListAppend, txn.RWRegister} {
		h := generateConcurrentHistory(model, atomic, 5000)
		for _, c := range []struct {
			ctx    context.Context
			budget checkers.Budget
			want   string
		}{
			{t.Context(), checkers.Budget{Time: time.Nanosecond}, "the time budget of 1ns ran out"},
			{t.Context(), checkers.Budget{Memory: 300_000}, "the memory budget of 0.3 MB ran out"},
			{cancelled, checkers.Budget{}, "the check was interrupted"},
		} {
			report, err := txn.Check(c.ctx, h, model, txn.StrictSerializable, c.budget)
			if err != nil || report.Verdict != checkers.Unknown || !strings.HasPrefix(report.Explanation, c.want) {
				t.Errorf("%v: got %v, %v; want %s", model, report.Result, err, c.want)
			}
		}
		// Nor may it acquit.
		skewed := generateConcurrentHistory(model, firstCommitterWins, 2000)
		for memory := int64(1); memory < 1_500_000; memory += 100_000 {
			if report, _ := txn.Check(t.Context(), skewed, model, txn.Serializable, checkers.Budget{Memory: memory}); report.Verdict == checkers.Pass {
				t.Errorf("%v, %d bytes: %v", model, memory, report.Result)
			}
		}
		// Wherever the budget runs out, the half-built graph must not accuse.
		for memory := int64(1); memory < 3_000_000; memory += 100_000 {
			if report, _ := txn.Check(t.Context(), h, model, txn.StrictSerializable, checkers.Budget{Memory: memory}); report.Verdict == checkers.Fail {
				t.Errorf("%v, %d bytes: %v", model, memory, report.Result)
			}
		}
	}
}

// The invalid histories keep a weaker level, so the whole graph is built and searched several times.
func BenchmarkCheck(b *testing.B) {
	for _, model := range []txn.Model{txn.ListAppend, txn.RWRegister} {
		for _, kind := range []struct {
			name      string
			isolation isolation
		}{{"valid", atomic}, {"stale", staleReads}, {"skewed", firstCommitterWins}} {
			for _, n := range []int{10_000, 100_000, 1_000_000} {
				b.Run(fmt.Sprintf("model=%v/history=%s/transactions=%d", model, kind.name, n), func(b *testing.B) {
					h := generateConcurrentHistory(model, kind.isolation, n)
					b.ReportAllocs()
					for b.Loop() {
						report, err := txn.Check(b.Context(), h, model, txn.StrictSerializable, checkers.Budget{})
						if err != nil || report.Verdict == checkers.Unknown || (report.Verdict == checkers.Pass) != (kind.isolation == atomic) {
							b.Fatal(report.Result, err)
						}
					}
				})
			}
		}
	}
}
