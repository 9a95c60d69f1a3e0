package storage

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/squall/queueing"
)

// A Method is a way to an answer.
type Method string

// The methods.
const (
	Analytic Method = "analytic"
	Simulate Method = "simulate"
)

// A Question is all that `bench disk model` is asked.
type Question struct {
	Model    *Model
	Workload Workload
	Load     Load
	Method   Method // "" for all that apply
	Requests int    // that a simulation measures
	Seed     uint64
}

// A Prediction answers a question.
type Prediction struct {
	Question
	queueing.Saturation
	// Preparation is the time that it took to sample the drive and find the saturation, for all answers together.
	Preparation time.Duration
	Answers     []MethodResult
	// Levels are the analytic answers from coarse to fine, and last the simulation. They need both methods.
	Levels   []Level
	Warnings []string
}

// A MethodResult is that of one method.
type MethodResult struct {
	Method Method
	queueing.Result
	Elapsed time.Duration
	// Curve has the same for other loads of the kind, up to saturation.
	Curve []queueing.Result
}

// A Level is the answer at one level of detail.
type Level struct {
	Name string
	queueing.Result
	Elapsed time.Duration
}

// DefaultRequestCount is how many to simulate by default. Large ones that drives split into many pieces are fewer.
func (q *Question) DefaultRequestCount() int {
	const usual, large = 200_000, 16 << 10
	if q.Model.Flash == nil && q.Model.RAID == nil {
		return usual
	}
	return int(max(usual*large/max(q.Workload.Size, large), 2000))
}

// Predict answers a question.
func Predict(q Question) (*Prediction, error) {
	start := time.Now()
	s, err := NewAnalysis(q.Model, q.Workload)
	if err != nil {
		return nil, err
	}
	p := &Prediction{Question: q, Saturation: s.Saturation, Preparation: time.Since(start)}
	for _, method := range []Method{Analytic, Simulate} {
		if q.Method != "" && q.Method != method {
			continue
		}
		answer, err := s.runMethod(q, method)
		if errors.Is(err, queueing.ErrNoFormula) && q.Method == "" {
			p.Warnings = append(p.Warnings, err.Error()+", so there is only the simulation")
			continue
		} else if err != nil {
			return nil, err
		}
		p.Answers = append(p.Answers, answer)
	}
	p.propagateInstability()
	p.addWarnings()
	if len(p.Answers) == 2 && !p.Answers[1].Unstable {
		p.addLevels(s)
	}
	return p, nil
}

func (s *Analysis) runMethod(q Question, method Method) (a MethodResult, err error) {
	ask := func(load Load, requests int) (queueing.Result, error) {
		if method == Analytic {
			return s.Solve(load)
		}
		return s.Simulate(load, requests, q.Seed)
	}
	a.Method = method
	start := time.Now()
	a.Result, err = ask(q.Load, q.Requests)
	a.Elapsed = time.Since(start)
	if err != nil {
		return a, err
	}
	requests := min(q.Requests, q.DefaultRequestCount()/10)
	for _, load := range s.listCurveLoads(q.Load) {
		if point, err := ask(load, requests); err == nil && !point.Unstable {
			a.Curve = append(a.Curve, point)
		}
	}
	return a, nil
}

func (s *Analysis) listCurveLoads(like Load) (loads []Load) {
	if like.Depth > 0 {
		for depth := 1; depth <= max(2*like.Depth, 64) && depth <= queueing.MaxClients; depth *= 2 {
			loads = append(loads, Load{Depth: depth})
		}
		return loads
	}
	top := s.Capacity
	if math.IsInf(top, 1) {
		top = 2 * like.Rate
	}
	for _, share := range []float64{0.05, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95} {
		loads = append(loads, Load{Rate: share * top})
	}
	return loads
}

// propagateInstability overrules the formulas if the simulation saturates sooner than they say.
func (p *Prediction) propagateInstability() {
	first, last := &p.Answers[0], &p.Answers[len(p.Answers)-1]
	if !last.Unstable {
		return
	}
	p.Saturation = last.Saturation
	if !first.Unstable {
		first.Result, first.Basis = last.Result, "the simulation falls behind"
	}
	for i := range p.Answers {
		p.Answers[i].Curve = slices.DeleteFunc(p.Answers[i].Curve, func(r queueing.Result) bool { return p.IsSaturatedAt(r.Throughput) })
	}
}

func (p *Prediction) addWarnings() {
	last := p.Answers[len(p.Answers)-1]
	if last.Unconverged {
		p.Warnings = append(p.Warnings, "the simulation has not settled, so its interval is too narrow; give it more --requests")
	} else if first := p.Answers[0]; !first.Exact && !first.Unstable && math.Abs(first.Latency.Mean-last.Latency.Mean) > 0.1*last.Latency.Mean+last.LatencyMargin {
		p.Warnings = append(p.Warnings, "the analytic mean is over 10% from the simulated one, as its formulas do not suit this load; trust the simulation")
	}
	// By Little's law, the requests that were measured must account for the whole depth.
	if depth := p.Load.Depth; last.Jobs >= 100*depth && last.Throughput*last.Latency.Mean < 0.9*float64(depth) {
		p.Warnings = append(p.Warnings, "some requests starve, and the simulated latencies are only those of the others")
	}
	t := p.Workload.Trace
	if t != nil && t.Skipped > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%d trims of the trace are left out", t.Skipped))
	}
	if t != nil && last.Unstable {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the trace comes faster than %s can serve it; for its latencies, give a lower --rate, or a --depth", p.Bottleneck))
	}
}

func (p *Prediction) addLevels(s *Analysis) {
	for i, coarse := range []func() queueing.Network{s.ToOnePhase, s.ToFewPhases} {
		start := time.Now()
		if r, err := coarse().Solve(queueing.Load{Rate: p.Load.Rate, Clients: p.Load.Depth}); err == nil {
			p.Levels = append(p.Levels, Level{[]string{"one phase", "a few phases"}[i], r, time.Since(start)})
		}
	}
	analytic, simulated := p.Answers[0], p.Answers[1]
	p.Levels = slices.Concat(p.Levels, []Level{{"full detail", analytic.Result, analytic.Elapsed}, {"simulation", simulated.Result, simulated.Elapsed}})
}
