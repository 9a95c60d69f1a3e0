package processors

import (
	"cmp"
	"math"
	"time"

	"example.com/squall/queueing"
)

// Calls are those of a process on one processor to a process on another. Each processor
// runs its processes in turn, for a whole slice each, even if they only wait.
type Calls struct {
	Processes int // on each processor
	Slice     time.Duration
	// Lag is how many slices after the caller's the callee's begins, if they are not co-scheduled.
	Lag float64
	// OutOfGroupFraction is the share of calls that go to a process outside the caller's group, whose slice has that lag.
	OutOfGroupFraction float64
	// Compute is the mean of the caller's exponential work between calls. The first call is at time 0.
	Compute time.Duration
	// Message is the time of a call or a reply on its way, Service that of the callee's
	// work, and Switch that of suspending a process or of resuming it.
	Message, Service, Switch time.Duration
}

// The policies.
const (
	independent = "independent"
	coscheduled = "co-scheduled"
	preemptive  = "pre-emptive"
)

// A CallsResult is how calls fare under one policy. Latency runs from a call until the caller sees its reply.
type CallsResult struct {
	Policy string
	queueing.Result
	// When the first call began to be served, and when its reply was seen.
	FirstServed, FirstSeen time.Duration
	// Preemptions are those in a second, and Overhead is the share of the callee's processor that their switches take.
	Preemptions, Overhead float64
	Curve                 []SlicePoint
}

// A SlicePoint is the result with another length of slice.
type SlicePoint struct {
	Slice time.Duration
	queueing.Result
}

// A timeSlot is when a process runs: for a slice in each round, starting at an offset.
type timeSlot struct{ offset, slice, round time.Duration }

// findNextRunTime is the first moment from now on at which the process runs.
func (t timeSlot) findNextRunTime(now time.Duration) time.Duration {
	if into := t.computeRoundOffset(now); into >= t.slice {
		return now + t.round - into
	}
	return now
}

func (t timeSlot) computeRoundOffset(now time.Duration) time.Duration {
	return (now + t.round - t.offset) % t.round
}

// computeFinishTime is when work that is ready now is done.
func (t timeSlot) computeFinishTime(now, work time.Duration) time.Duration {
	now = t.findNextRunTime(now)
	return now + work + max(t.computeRoundOffset(now)+work-1, 0)/t.slice*(t.round-t.slice)
}

// simulate runs the one caller as a closed load.
func (c Calls) simulate(policy string, run Simulation) CallsResult {
	round := time.Duration(c.Processes) * c.Slice
	caller, lagging := timeSlot{0, c.Slice, round}, timeSlot{time.Duration(math.Mod(c.Lag, float64(c.Processes)) * float64(c.Slice)), c.Slice, round}
	e, a := &queueing.Engine[struct{}]{Random: queueing.NewRandom(run.Seed)}, CallsResult{Policy: policy}
	// The clock of the rounds is exact, as an event on the edge of a slice must fall on one side.
	var now time.Duration
	calls, preemptions := 0, 0
	advance := func(to time.Duration) (seconds float64) {
		seconds, now = (to - now).Seconds(), to%round
		return seconds
	}
	call := e.AddPhase(queueing.Phase{})[0]
	call.Serve = func(*queueing.Job[struct{}]) float64 {
		callee, arrived := lagging, now+c.Message
		// Every policy makes this draw, so that all meet the same work.
		if strays := e.Random.Uniform() < c.OutOfGroupFraction && calls > 0; policy == coscheduled && !strays {
			callee = caller
		}
		served, done := callee.findNextRunTime(arrived), callee.computeFinishTime(arrived, c.Service)
		if preempted := arrived + c.Switch + c.Service; policy == preemptive && preempted < done {
			// A callee that is running keeps its processor past the end of its slice.
			served, done, preemptions = min(served, arrived+c.Switch), preempted, preemptions+1
		}
		seen := caller.findNextRunTime(done + c.Message)
		calls++
		if calls == 1 {
			a.FirstServed, a.FirstSeen = served, seen
		}
		return advance(seen)
	}
	call.OnComplete = func(job *queueing.Job[struct{}]) *queueing.Station[struct{}] {
		e.Finish(job)
		return nil
	}
	compute := func(*struct{}) (float64, bool) {
		if calls == 0 {
			return 0, true
		}
		return advance(caller.computeFinishTime(now, time.Duration(queueing.Exponential(c.Compute).Sample(e.Random)))), true
	}
	a.Result = e.Run(compute, 1, run.toOptions(), call.Enter)
	a.Phases, a.Preemptions = nil, a.Throughput*float64(preemptions)/float64(calls)
	a.Overhead = a.Preemptions * 2 * c.Switch.Seconds()
	return a
}

// Compare answers for independent time slices, for co-scheduled groups, and for pre-emption by a call.
func (c Calls) Compare(run Simulation) (answers []CallsResult, err error) {
	if err := cmp.Or(
		validateRange("processes", c.Processes, 1, 1000, ""), validateRange("slice", c.Slice.Seconds(), 1e-6, 3600, "s"), validateRange("lag", c.Lag, 0, 1000, ""),
		validateRange("stray", c.OutOfGroupFraction, 0, 1, ""), validateDuration("compute", c.Compute.Seconds()), validateDuration("message", c.Message.Seconds()),
		validateRange("service", c.Service.Seconds(), 1e-9, 3600, "s"), validateDuration("switch", c.Switch.Seconds()), run.validate(),
	); err != nil {
		return nil, err
	}
	for _, policy := range []string{independent, coscheduled, preemptive} {
		a, other := c.simulate(policy, run), c
		for _, percent := range []time.Duration{1, 2, 5, 10, 20, 50, 100, 200, 500, 1000} {
			other.Slice = c.Slice * percent / 100
			a.Curve = append(a.Curve, SlicePoint{other.Slice, other.simulate(policy, run.forCurvePoint()).Result})
		}
		answers = append(answers, a)
	}
	return answers, nil
}
