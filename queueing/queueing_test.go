package queueing

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"runtime"
	"testing"
)

func assertNear(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %.6g, want %.6g within %g%%", what, got, want, 100*share)
	}
}

func must(r Result, err error) Result {
	if err != nil {
		panic(err)
	}
	return r
}

type vector struct {
	Name                             string
	Service, SCV, Utilisation, Stay  []float64
	Servers                          []int
	Routes                           [][]float64
	Limit, Clients                   int
	Rate, Think, Throughput, Latency float64
}

func (v *vector) buildNetworkAndLoad() (n Network, load Load) {
	for i, mean := range v.Service {
		services := map[float64]Distribution{0: Constant(mean), 0.25: Erlang{mean, 4}, 1: Exponential(mean), 4: Hyperexponential{mean, 2}}
		p := Phase{Servers: v.Servers[i], Limit: v.Limit, Service: services[v.SCV[i]], Routes: []Route{}}
		if p.Servers == 0 {
			p.Servers = Unlimited
		}
		for to, share := range v.Routes[i] {
			if share > 0 {
				p.Routes = append(p.Routes, Route{to, share})
			}
		}
		n = append(n, p)
	}
	return n, Load{Rate: v.Rate, DropWhenFull: v.Limit > 0, Clients: v.Clients, Think: Exponential(v.Think)}
}

func loadOctaveVectors(t *testing.T) (vectors []vector) {
	data, err := os.ReadFile("testdata/octave.json")
	if err = errors.Join(err, json.Unmarshal(data, &vectors)); err != nil || len(vectors) == 0 {
		t.Fatal("no vectors: ", err)
	}
	return vectors
}

func TestSolveMatchesOctave(t *testing.T) {
	for _, v := range loadOctaveVectors(t) {
		n, load := v.buildNetworkAndLoad()
		r := must(n.Solve(load))
		if !r.Exact {
			t.Errorf("%s is not called exact", v.Name)
		}
		assertNear(t, v.Name+": latency", r.Latency.Mean, v.Latency, 1e-9)
		assertNear(t, v.Name+": throughput", r.Throughput, v.Throughput, 1e-9)
		for i, p := range r.Phases {
			assertNear(t, v.Name+": stay", p.Wait+p.Service, v.Stay[i], 1e-9)
			if v.Servers[i] > 0 {
				assertNear(t, v.Name+": utilisation", p.Utilization, v.Utilisation[i], 1e-9)
			}
		}
	}
}

// One interval in twenty should miss: many more would make them too narrow, and none too wide.
func TestIntervalsCoverTheExactAnswers(t *testing.T) {
	type question struct {
		n    Network
		load Load
	}
	questions := map[string]question{
		"in order":  {Network{{Service: Exponential(0.5)}, {Service: Exponential(0.7)}, {Service: LogNormal{0.6, 1}}}, Load{Rate: 1}},
		"lifo":      {Network{{Service: Empirical{0.1, 0.2, 1.5}, Discipline: LIFO}}, Load{Rate: 1}},
		"random":    {Network{{Service: Erlang{0.7, 2}, Discipline: RandomOrder}}, Load{Rate: 1}},
		"sharing":   {Network{{Service: Hyperexponential{1.2, 2}, Servers: 2, Discipline: Sharing}}, Load{Rate: 1}},
		"copies":    {Network{{Service: Constant(2), Copies: 3}}, Load{Rate: 1}},
		"outside":   {Network{{Service: Exponential(0.7), Limit: 2}}, Load{Rate: 1}},
		"all kinds": {Network{{Service: Exponential(1), Servers: 2, Copies: 2}, {Service: Constant(0.2), Discipline: Sharing}}, Load{Clients: 6}},
	}
	for _, v := range loadOctaveVectors(t) {
		n, load := v.buildNetworkAndLoad()
		questions[v.Name] = question{n, load}
	}
	const seeds = 10
	misses := 0
	for name, q := range questions {
		exact, missed := must(q.n.Solve(q.load)), 0
		for seed := range uint64(seeds) {
			r := must(q.n.Simulate(q.load, Usual(20_000, q.load.Clients, seed)))
			if math.Abs(r.Latency.Mean-exact.Latency.Mean) > r.LatencyMargin {
				missed++
			}
			assertNear(t, name+": throughput", r.Throughput, exact.Throughput, 2*r.ThroughputMargin/r.Throughput)
			assertNear(t, name+": utilisation", r.Phases[0].Utilization, exact.Phases[0].Utilization, 0.06)
		}
		misses += missed
		if missed > 3 || !exact.Exact {
			t.Errorf("%s (exact: %v): %d of %d intervals miss", name, exact.Exact, missed, seeds)
		}
	}
	t.Logf("%d of %d intervals miss", misses, seeds*len(questions))
	if misses == 0 || misses > len(questions) {
		t.Fail()
	}
}

func TestApproximationsAreMarkedInexact(t *testing.T) {
	smooth := Network{{Service: Erlang{0.6, 3}}, {Service: LogNormal{1.4, 0.5}, Servers: 2}, {Service: Constant(0.3)}}
	crowded := Network{{Service: LogNormal{1, 0.2}, Servers: Unlimited, Slowdown: Slowdown{{4, 1.5}, {16, 4}}}}
	for name, q := range map[string]struct {
		n    Network
		load Load
	}{
		"open": {smooth, Load{Rate: 1}}, "closed": {smooth, Load{Clients: 4}}, "regular arrivals": {smooth, Load{Interarrival: Erlang{1, 2}}},
		"shortest first": {Network{{Service: Exponential(0.8), Discipline: ShortestFirst}}, Load{Rate: 1}},
		"slowdown, open": {crowded, Load{Rate: 2.5}}, "slowdown, closed": {crowded, Load{Clients: 8}},
	} {
		solved, simulated := must(q.n.Solve(q.load)), must(q.n.Simulate(q.load, Usual(100_000, q.load.Clients, 1)))
		assertNear(t, name, solved.Latency.Mean, simulated.Latency.Mean, 0.1)
		if solved.Exact {
			t.Errorf("%s is called exact", name)
		}
	}
}

func TestPercentilesOfMM1(t *testing.T) {
	n, load := Network{{Service: Exponential(0.5)}}, Load{Rate: 1}
	assertNear(t, "solved", must(n.Solve(load)).P99, math.Log(100), 1e-6)
	assertNear(t, "simulated", must(n.Simulate(load, Usual(500_000, 0, 1))).P99, math.Log(100), 0.03)
}

func TestSaturationIsUnstable(t *testing.T) {
	n := Network{{Name: "quick", Service: Exponential(20e-6)}, {Name: "slow", Servers: 2, Service: Constant(50e-6)}}
	// Two equal exponential servers with no room between them pass two thirds of what each could.
	blocking := Network{{Name: "slow", Service: Exponential(1)}, {Name: "slow", Service: Exponential(1), Limit: 1}}
	assertNear(t, "capacity", blocking.ComputeSaturation().Capacity, 2.0/3, 0.01)
	for _, r := range []Result{
		must(n.Solve(Load{Rate: 40_000})), must(n.Simulate(Load{Rate: 40_001}, Usual(100, 0, 1))), must(blocking.Simulate(Load{Rate: 0.7}, Usual(100, 0, 1))),
	} {
		if !r.Unstable || r.Bottleneck != "slow" || !math.IsInf(r.Latency.Mean, 1) || !math.IsInf(r.P99, 1) {
			t.Errorf("got %+v", r)
		}
	}
	if _, err := blocking.Solve(Load{Rate: 0.5}); !errors.Is(err, ErrNoFormula) {
		t.Errorf("blocking was solved: %v", err)
	}
	if r := must(n.Simulate(Load{Rate: 39_990}, Usual(20_000, 0, 1))); !r.Unconverged {
		t.Error("a short run at the brink is not called unsettled")
	}
}

func TestManyServersAndClients(t *testing.T) {
	r := must(Network{{Service: Exponential(1), Servers: 64}, {Service: Exponential(0.001)}}.Solve(Load{Clients: MaxClients}))
	assertNear(t, "throughput", r.Throughput, 64, 1e-6)
}

func TestLoadDependentServerWithConstantService(t *testing.T) {
	service := Erlang{0.8, 3}
	stay, busy := SolveLoadDependent(1, []Moments{service.Moments(), service.Moments()})
	assertNear(t, "stay", stay, must(Network{{Service: service}}.Solve(Load{Rate: 1})).Latency.Mean, 1e-6)
	assertNear(t, "busy", busy, 0.8, 1e-6)
}

func TestSamplesMatchTheirMoments(t *testing.T) {
	random := NewRandom(1)
	for _, d := range []Distribution{Exponential(2), Erlang{2, 3}, Hyperexponential{2, 1.5}, LogNormal{2, 0.5}, Sum{Constant(1), Empirical{1, 5}}} {
		got, want := Empirical(sampleTimes(nil, 200_000, d, random)).Moments(), d.Moments()
		assertNear(t, "mean", got.Mean, want.Mean, 0.01)
		assertNear(t, "square", got.Square, want.Square, 0.03)
		assertNear(t, "cube", got.Cube, want.Cube, 0.08)
	}
	for x := 1e-15; x < 30; x *= 1.01 {
		assertNear(t, "log", log(x), math.Log(x), 1e-9)
		assertNear(t, "exp", Exp(-x), math.Exp(-x), 1e-9)
	}
}

func TestExponentialSamplesFillEveryQuantile(t *testing.T) {
	const draws, cells = 4_000_000, 1000
	var counts [cells]float64
	far := 0.0
	for _, x := range sampleTimes(nil, draws, Exponential(1), NewRandom(1)) {
		counts[int(cells*-math.Expm1(-x))]++
		if x > 8 {
			far++
		}
	}
	chiSquared := 0.0
	for _, count := range counts {
		chiSquared += (count - draws/cells) * (count - draws/cells) / (draws / cells)
	}
	assertNear(t, "chi squared", chiSquared, cells-1, 0.15)
	assertNear(t, "the tail", far, draws*math.Exp(-8), 0.1)
}

// A route makes the engine run what would otherwise need no events.
func TestBothSimulatorsAgree(t *testing.T) {
	for d := FIFO; d <= Sharing; d++ {
		n := Network{{Service: Erlang{0.6, 2}, Discipline: d}, {Service: LogNormal{0.7, 1.2}, Discipline: d}}
		quick := must(n.Simulate(Load{Rate: 1}, Usual(200_000, 0, 1)))
		n[1].Routes = []Route{}
		events := must(n.Simulate(Load{Rate: 1}, Usual(200_000, 0, 2)))
		assertNear(t, d.String(), quick.Latency.Mean, events.Latency.Mean, (quick.LatencyMargin+events.LatencyMargin)/events.Latency.Mean)
		assertNear(t, d.String()+": p99", quick.P99, events.P99, 0.1)
		assertNear(t, d.String()+": wait", quick.Phases[0].Wait, events.Phases[0].Wait, 0.05)
	}
}

func TestMemoryIsFlat(t *testing.T) {
	for _, discipline := range []Discipline{FIFO, LIFO, Sharing} {
		allocated := func(jobs int) float64 {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			must(Network{{Service: Exponential(0.7), Discipline: discipline}, {Service: Exponential(0.7)}}.Simulate(Load{Rate: 1}, Usual(jobs, 0, 1)))
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		assertNear(t, discipline.String(), allocated(300_000), allocated(3_000), 0.1)
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	one := Exponential(1)
	for name, n := range map[string]Network{
		"no phase": {}, "no service": {{}}, "negative": {{Service: Constant(-1)}}, "no time": {{Service: Constant(0)}},
		"no stages": {{Service: Erlang{1, 0}}}, "small limit": {{Service: one, Servers: 3, Limit: 2}},
		"no way out": {{Service: one, Routes: []Route{{0, 1}}}}, "no such phase": {{Service: one, Routes: []Route{{1, 1}}}},
		"deadlock": {{Service: one, Limit: 1, Routes: []Route{{0, 0.5}}}},
	} {
		if _, err := n.Simulate(Load{Clients: 1}, Usual(10, 1, 1)); err == nil {
			t.Errorf("%s was taken", name)
		}
	}
	for _, load := range []Load{{}, {Rate: -1}, {Rate: math.NaN()}, {Rate: 1, Clients: 1}} {
		if _, err := (Network{{Service: one}}).Solve(load); err == nil {
			t.Errorf("%+v was taken", load)
		}
	}
}
