// Package detect_test runs the online detectors on drawn programs, with nothing under them, against a walk of the lattice.
package detect_test

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/squall/checkers"
	"example.com/squall/harness"
	"example.com/squall/impls"
	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A monitorNetwork runs monitors at random speeds. Their own messages keep their order; the program's come as it says.
type monitorNetwork struct {
	monitors []node.Watcher
	links    [][]node.Message // by sender and receiver
	carried  map[uint32]node.Message
	answers  []answer
}

type answer struct {
	holds bool
	cut   []int
}

type fakeEnv struct {
	node.Env
	node.Above
	*monitorNetwork
	id node.ID
}

func (p fakeEnv) ID() node.ID                { return p.id }
func (p fakeEnv) Size() int                  { return len(p.monitors) }
func (fakeEnv) Deliver(node.ID, node.Parcel) {}
func (fakeEnv) Notify(node.ID, node.Message) {}

func (p fakeEnv) Send(to node.ID, m node.Message) {
	if frame, ok := m.(node.Frame); ok {
		p.carried[frame.Cargo().Label.Step] = m
		return
	}
	link := &p.links[int(p.id)*p.Size()+int(to)]
	*link = append(*link, m)
}

func (p fakeEnv) Expose(_ string, value any) {
	if cut, ok := value.([]int); ok {
		p.answers[len(p.answers)-1].cut = cut
	} else {
		p.answers = append(p.answers, answer{holds: value == true})
	}
}

func runMonitors(a harness.Algorithm, program synthetic.Program, random *rand.Rand) []answer {
	n := len(program)
	s := &monitorNetwork{monitors: make([]node.Watcher, n), links: make([][]node.Message, n*n), carried: map[uint32]node.Message{}}
	for p := range program {
		port := fakeEnv{monitorNetwork: s, id: node.ID(p)}
		s.monitors[p] = a.Layers[0].New(port, port).(node.Watcher)
		s.monitors[p].Exposed(workloads.Watched, int64(program[p].X0))
	}
	done, left := make([]int, n), n
	for left > 0 || slices.ContainsFunc(s.links, func(link []node.Message) bool { return len(link) > 0 }) {
		if i := random.IntN(n * n); len(s.links[i]) > 0 {
			m := s.links[i][0]
			s.links[i] = s.links[i][1:]
			s.monitors[i%n].Receive(node.ID(i/n), m)
		}
		p := random.IntN(n)
		if events := program[p].Events; done[p] < len(events) && !s.tryAction(p, events[done[p]]) {
			continue
		} else if done[p] == len(events) {
			s.monitors[p].Exposed(workloads.Ended, true)
			left--
		}
		done[p]++
	}
	return s.answers
}

func (s *monitorNetwork) tryAction(p int, e synthetic.Action) (could bool) {
	switch m := s.carried[uint32(e.Msg)]; {
	case e.Kind == "internal":
		s.monitors[p].Exposed(workloads.Watched, int64(e.X))
	case e.Kind == "send":
		s.monitors[p].Carry(node.ID(e.Peer), node.Parcel{Label: node.Label{Step: uint32(e.Msg)}})
	case m == nil:
		return false
	default:
		s.monitors[p].Receive(node.ID(e.Peer), m)
	}
	return true
}

// generateProgram returns a program whose x changes only in events of their own, as a node's does.
func generateProgram(random *rand.Rand) synthetic.Program {
	low := -1 - random.IntN(8)
	program := synthetic.GenerateProgram(random, synthetic.ProgramOptions{Nodes: 2 + random.IntN(3), Events: 6 + random.IntN(20), Low: low, High: low + 10})
	for p := range program {
		for k := range program[p].Events {
			if e := &program[p].Events[k]; e.Kind != "internal" {
				e.X = program.X(p, k)
			}
		}
	}
	return program
}

// computeExpectedAnswers gives the answer for each family of detectors.
func computeExpectedAnswers(program synthetic.Program) map[string]answer {
	lattice := program.BuildLattice()
	somewhere := func(cut []int, is func(p int) bool) bool {
		for p := range cut {
			if is(p) {
				return true
			}
		}
		return false
	}
	positive := func(cut []int) bool { return !somewhere(cut, func(p int) bool { return program.X(p, cut[p]) <= 0 }) }
	possibly := func(holds func([]int) bool) answer {
		cuts, least := lattice.Possibly(holds)
		return answer{cuts != nil, least}
	}
	// A state has a peak in its past if no cut that has the state is without one.
	peakless := map[[2]int]bool{}
	for _, cut := range lattice.Cuts {
		if !somewhere(cut, func(p int) bool {
			return program[p].X0 > 2 && (cut[p] > 0) || slices.ContainsFunc(program[p].Events[:cut[p]], func(e synthetic.Action) bool { return e.X > 2 })
		}) {
			for p, state := range cut {
				peakless[[2]int{p, state}] = true
			}
		}
	}
	return map[string]answer{
		"wcp": possibly(positive),
		"gcp": possibly(func(cut []int) bool {
			return positive(cut) && program.CountInTransit(cut, 0, 1) == 0 && program.CountInTransit(cut, 1, 0) >= 1
		}),
		"sum2": possibly(func(cut []int) bool { return program.X(0, cut[0])+program.X(1, cut[1]) < -8 }),
		"scp":  {holds: lattice.Definitely(positive)},
		"lrdag": possibly(func(cut []int) bool {
			return somewhere(cut, func(p int) bool { return program.X(p, cut[p]) < 0 && !peakless[[2]int{p, cut[p]}] })
		}),
	}
}

func TestDetectorsAgreeWithTheLattice(t *testing.T) {
	detectors := slices.DeleteFunc(impls.All(), func(a harness.Algorithm) bool { return !strings.HasPrefix(a.Name, "detect/") })
	count, _ := strconv.Atoi(os.Getenv("SQUALL_COMPUTATIONS"))
	count = cmp.Or(count, 1500)
	yes, wrong := map[string]int{}, map[string]int{}
	for seed := range uint64(count) {
		random := rand.New(rand.NewPCG(seed, 11))
		program := generateProgram(random)
		truths := computeExpectedAnswers(program)
		for _, a := range detectors {
			family, _, _ := strings.Cut(strings.TrimPrefix(a.Name, "detect/"), "-")
			want, answers := truths[family], runMonitors(a, program, random)
			if want.holds {
				yes[a.Name]++
			}
			if len(answers) == 0 || slices.ContainsFunc(answers, func(got answer) bool {
				return got.holds != want.holds || strings.HasSuffix(family, "cp") && !slices.Equal(got.cut, want.cut)
			}) {
				wrong[a.Name]++
				if a.Expect() == checkers.Pass {
					t.Fatalf("seed %d: %s said %v, want %v\n%s", seed, a.Name, answers, want, program.FormatJSONL())
				}
			}
		}
	}
	for _, a := range detectors {
		t.Logf("%s: %d of %d are true, and it was wrong on %d", a.Name, yes[a.Name], count, wrong[a.Name])
		if yes[a.Name] == 0 || yes[a.Name] == count || a.Expect() == checkers.Fail && wrong[a.Name] == 0 {
			t.Errorf("%s was not put to the test", a.Name)
		}
	}
}
