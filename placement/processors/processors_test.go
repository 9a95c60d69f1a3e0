package processors

import (
	"encoding/json"
	"math"
	"os"
	"testing"
	"time"

	"example.com/squall/queueing"
)

var defaultSimulation = Simulation{Jobs: 100_000, Seed: 1}

func assertNear(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestPoolVectors(t *testing.T) {
	var vectors struct {
		Pool []struct {
			Lambda, Mu, Single, MMN float64
			N                       int
			Fast                    float64 `json:"fast_server"`
		}
	}
	text, err := os.ReadFile("../assign/testdata/assignment.json")
	if err != nil || json.Unmarshal(text, &vectors) != nil || len(vectors.Pool) == 0 {
		t.Fatal("no vectors", err)
	}
	for _, v := range vectors.Pool {
		answers, err := Pool{v.N, v.Lambda, v.Mu}.Compare(Simulation{1_000_000, 1})
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []float64{v.Single, v.Fast, v.MMN} {
			assertNear(t, answers[i].Arrangement, answers[i].Analytic.Latency.Mean, want, 1e-7)
			assertNear(t, answers[i].Arrangement+", simulated", answers[i].Simulated.Latency.Mean, want, 0.03)
		}
	}
}

// The indices of designs.
const (
	dispatcher = iota
	team
	pipeline
	popUp
	userLevel
)

func TestThreadsMatchClosedForms(t *testing.T) {
	mean := func(s Server, design int) float64 {
		return s.simulate(s.listDesigns()[design], s.Rate, 0, defaultSimulation).Latency.Mean
	}
	mmc := func(servers int, rate, service float64) float64 {
		r, err := queueing.Network{{Servers: servers, Service: queueing.Exponential(service)}}.Solve(queueing.Load{Rate: rate})
		if err != nil {
			t.Fatal(err)
		}
		return r.Latency.Mean
	}
	s := Server{Rate: 0.5, Processors: 4, Threads: 2, Stages: 1, Compute: 1}
	assertNear(t, "two threads on four processors (M/M/2)", mean(s, team), mmc(2, 0.5, 1), 0.02)
	assertNear(t, "a free dispatcher (M/M/2)", mean(s, dispatcher), mmc(2, 0.5, 1), 0.02)
	assertNear(t, "a pipeline of one stage (M/M/2)", mean(s, pipeline), mmc(2, 0.5, 1), 0.02)
	assertNear(t, "user-level threads (M/M/1)", mean(s, userLevel+team), 2, 0.03)

	s.Rate, s.Wait = 2.5, 3
	assertNear(t, "pop-up threads (M/M/4, then a delay)", mean(s, popUp), mmc(4, 2.5, 1)+3, 0.02)

	// By Pollaczek and Khinchine, for a service with the mean 4.5 and the variance 1 + 9.
	s.Rate, s.Threads, s.Kernel.Switch = 0.1, 1, 0.25
	assertNear(t, "one thread (M/G/1)", mean(s, team), 4.5+0.1*(10+4.5*4.5)/(2*(1-0.45)), 0.02)
	s.BlockingCalls, s.User.Create = true, 0.5
	assertNear(t, "blocking calls (M/G/1)", mean(s, userLevel+popUp), 4.5+0.1*(10+4.5*4.5)/(2*(1-0.45)), 0.02)
}

func TestThreadsSaturate(t *testing.T) {
	s := Server{Rate: 0.9, Processors: 8, Threads: 4, Stages: 2, Compute: 1, Wait: 3, Dispatch: 2}
	answers, err := s.Compare(Simulation{2000, 1})
	if err != nil {
		t.Fatal(err)
	}
	for design, want := range map[int]float64{dispatcher: 0.5, team: 1, pipeline: 1, popUp: 8, userLevel + popUp: 1} {
		a := answers[design]
		assertNear(t, a.Organization+"'s capacity", a.Capacity, want, 0.02)
		if a.Unstable != (design == dispatcher) {
			t.Errorf("%s: unstable is %v", a.Organization, a.Unstable)
		}
	}
}

func TestCallsMatchTheExample(t *testing.T) {
	const ms = time.Millisecond
	c := Calls{Processes: 2, Slice: 100 * ms, Lag: 1, Message: ms, Service: ms, Switch: ms / 2}
	// With no work between them, calls of 3 ms start at 0, 3 ... 99, and those of 3.5 ms at 0, 3.5 ... 98.
	for policy, want := range map[string]struct {
		served, seen time.Duration
		perRound     float64
	}{independent: {100 * ms, 200 * ms, 1}, coscheduled: {ms, 3 * ms, 33.5}, preemptive: {1500 * time.Microsecond, 3500 * time.Microsecond, 29}} {
		a := c.simulate(policy, defaultSimulation)
		if a.FirstServed != want.served || a.FirstSeen != want.seen {
			t.Errorf("%s: the first call is served at %v and seen at %v", policy, a.FirstServed, a.FirstSeen)
		}
		assertNear(t, policy+": the calls a second", a.Throughput, want.perRound/0.2, 0.02)
		assertNear(t, policy+": the mean, by Little's law", a.Latency.Mean, 0.2/want.perRound, 0.02)
	}
	assertNear(t, "the overhead of pre-emption", c.simulate(preemptive, defaultSimulation).Overhead, 29/200.0, 0.01)
	c.OutOfGroupFraction = 1
	assertNear(t, "the calls a second, if all stray", c.simulate(coscheduled, defaultSimulation).Throughput, 5, 1e-6)
	c.Processes, c.Compute = 1, 7*ms
	assertNear(t, "the calls a second, with no slicing", c.simulate(independent, defaultSimulation).Throughput, 100, 0.01)
}

func TestTimeSlotAgainstCounting(t *testing.T) {
	sliced := timeSlot{offset: 5, slice: 3, round: 9}
	for now := range time.Duration(20) {
		for work := time.Duration(1); work < 12; work++ {
			want := now
			for left := work; left > 0; want++ {
				if want%9 >= 5 && want%9 < 8 {
					left--
				}
			}
			if got := sliced.computeFinishTime(now, work); got != want {
				t.Errorf("work of %d from %d ends at %d, want %d", work, now, got, want)
			}
		}
	}
}
