package baselines

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/squall/placement/assign"
)

// formatLinearProgram writes a generated problem in the LP format. A link has a variable for each processor,
// which gives a far tighter relaxation than one variable for the link.
func formatLinearProgram(p *assign.Problem) string {
	var cost, rules, binary strings.Builder
	for i, costs := range p.Exec {
		for k, c := range costs {
			if math.IsInf(c, 1) {
				c = 0
				fmt.Fprintf(&rules, "x%d_%d = 0\n", i, k)
			}
			fmt.Fprintf(&cost, "+ %v x%d_%d\n", c, i, k)
			fmt.Fprintf(&binary, "x%d_%d\n", i, k)
		}
		for k := range costs {
			fmt.Fprintf(&rules, "+ x%d_%d ", i, k)
		}
		rules.WriteString("= 1\n")
	}
	for k, capacity := range p.Capacity {
		for i, size := range p.Memory {
			fmt.Fprintf(&rules, "+ %v x%d_%d ", size, i, k)
		}
		fmt.Fprintf(&rules, "<= %v\n", capacity)
		for _, pair := range p.Exclusive {
			fmt.Fprintf(&rules, "x%d_%d + x%d_%[2]d <= 1\n", pair[0], k, pair[1])
		}
		for e, link := range p.Comm {
			fmt.Fprintf(&cost, "+ %v y%d_%d\n", link.Volume, e, k)
			fmt.Fprintf(&rules, "y%d_%d - x%d_%[2]d + x%[4]d_%[2]d >= 0\n", e, k, link.A, link.B)
		}
	}
	return "Minimize\ncost: " + cost.String() + "Subject To\n" + rules.String() + "Binaries\n" + binary.String() + "End\n"
}

// solveWithCBC returns the optimum that CBC proves, and the time that it takes, its start included.
func solveWithCBC(b *testing.B, p *assign.Problem) (optimum float64, took time.Duration) {
	model, solution := filepath.Join(b.TempDir(), "model.lp"), filepath.Join(b.TempDir(), "solution")
	if err := os.WriteFile(model, []byte(formatLinearProgram(p)), 0o600); err != nil {
		b.Fatal(err)
	}
	start := time.Now()
	output, err := exec.CommandContext(b.Context(), "cbc", model, "solve", "solution", solution).CombinedOutput()
	took = time.Since(start)
	text, _ := os.ReadFile(solution)
	if _, scanErr := fmt.Sscanf(string(text), "Optimal - objective value %f", &optimum); err != nil || scanErr != nil {
		b.Fatalf("cbc: %v\n%s", err, output)
	}
	return math.Round(optimum), took
}

// BenchmarkAssignBesideCBC has both prove the optimum of problems with 20 to 30 tasks on 4 processors, and
// fails if they differ. The genetic algorithm's mean gap to those optima comes with it.
func BenchmarkAssignBesideCBC(b *testing.B) {
	if _, err := exec.LookPath("cbc"); err != nil {
		b.Skip("cbc is not installed; Debian has it as coinor-cbc")
	}
	for _, partners := range []int{3, 6} {
		b.Run(fmt.Sprintf("partners=%d", partners), func(b *testing.B) {
			var ours, theirs time.Duration
			problems, gap, leastRatio := 0, 0.0, math.Inf(1)
			for ; b.Loop(); problems++ {
				p, err := assign.Generate(assign.GeneratorOptions{Tasks: 20 + 2*(problems%6), Processors: 4, AverageDegree: partners, Seed: uint64(1000 + problems)})
				if err != nil {
					b.Fatal(err)
				}
				r, err := assign.Solve(b.Context(), p, assign.Options{Algorithms: []string{"exact", "genetic"}, Timeout: time.Hour})
				if err != nil {
					b.Fatal(err)
				}
				optimum, took := solveWithCBC(b, p)
				exact := &r.Answers[0]
				if !r.IsOptimal(exact) || exact.Cost() != optimum {
					b.Fatalf("%s: exact gives %v above %v, and CBC %v", p.Name, exact.Cost(), r.Bound, optimum)
				}
				ours, theirs, gap = ours+exact.Elapsed, theirs+took, gap+r.Answers[1].Cost()/optimum-1
				leastRatio = min(leastRatio, float64(took)/float64(exact.Elapsed))
			}
			b.ReportMetric(float64(ours)/float64(problems), "ns/op")
			b.ReportMetric(float64(theirs)/float64(problems), "cbc-ns/op")
			b.ReportMetric(float64(theirs)/float64(ours), "x-faster")
			b.ReportMetric(leastRatio, "x-faster-at-least")
			b.ReportMetric(100*gap/float64(problems), "genetic-gap-%")
		})
	}
}
