// Package queueing solves and simulates networks of queues. Times are in seconds.
//
// A [Network] covers phases whose service times are independent draws. Where
// they depend on the job or on a state, as a disk's do, build on an [Engine].
package queueing

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Limits of a network and its load.
const (
	MaxPhases  = 64
	MaxServers = 4096 // of a phase, over all its copies
	MaxClients = 4096
	maxVisits  = 1000 // of one job to one phase, on average
)

// Unlimited servers serve every job at once.
const Unlimited = -1

// A Network is phases. A job starts at the first.
type Network []Phase

// A Phase is a queue and its servers.
type Phase struct {
	Name    string
	Servers int // 0 stands for 1
	// Copies makes that many separate queues, each with its own servers. A job picks one at random.
	Copies int
	// Limit is how many jobs fit, waiting or served; 0 is any number. A job that
	// finds no room holds on to its server in the phase before, until there is.
	Limit      int
	Discipline Discipline
	Service    Distribution
	Slowdown   Slowdown
	// Routes say where jobs go next, and what their shares leave over is done.
	// Nil sends all to the next phase; an empty list ends them all here.
	Routes []Route
}

// A Route sends a share of the jobs to the phase with that index.
type Route struct {
	To          int
	Probability float64
}

// A Load is open, with a Rate or Gaps, or closed, with Clients.
type Load struct {
	Rate         float64      // Poisson arrivals a second
	Interarrival Distribution // between arrivals, in place of a Rate
	// DropWhenFull jobs are lost if the first phase is full. Others wait outside it.
	DropWhenFull bool

	Clients int          // each has one job at a time
	Think   Distribution // between a client's jobs; nil is no time
}

// A PhaseError is a mistake in one phase.
type PhaseError struct {
	Index int
	Field string // in lower case
	Err   error
}

func (e *PhaseError) Error() string { return fmt.Sprintf("phase %d: %s: %v", e.Index, e.Field, e.Err) }

// Validate returns the first mistake, as a [*PhaseError] if it lies in one phase.
func (n Network) Validate() error {
	if len(n) == 0 || len(n) > MaxPhases {
		return fmt.Errorf("must have from 1 to %d phases", MaxPhases)
	}
	for i := range n {
		if field, err := n.validatePhase(i); err != nil {
			return &PhaseError{i, field, err}
		}
	}
	if n.hasLoop() && slices.ContainsFunc(n, func(p Phase) bool { return p.Limit > 0 }) {
		return errors.New("has a queue limit and a route that leads back, so jobs could block each other for ever")
	}
	if slices.Max(n.computeVisitRatios()) > maxVisits {
		return fmt.Errorf("has routes that bring a job to one phase more than %d times", maxVisits)
	}
	return nil
}

func (n Network) validatePhase(i int) (field string, err error) {
	p, total := &n[i], 0.0
	for _, route := range p.Routes {
		total += route.Probability
		if route.To < 0 || route.To >= len(n) || !(route.Probability >= 0) || total > 1+1e-9 {
			return "routes", errors.New("must lead to phases, with shares that add up to at most 1")
		}
	}
	switch {
	case p.Servers < Unlimited || p.Servers > MaxServers:
		return "servers", fmt.Errorf("must be from 1 to %d, or unlimited", MaxServers)
	case p.Copies < 0 || p.Copies > MaxServers/max(p.Servers, 1):
		return "copies", fmt.Errorf("must be at least 1, with at most %d servers in all", MaxServers)
	case p.Limit < 0 || p.Limit > MaxServers || p.Limit > 0 && p.Limit < p.serverCount():
		return "limit", fmt.Errorf("counts the jobs in service too, so must be from the number of servers to %d", MaxServers)
	case p.Discipline < FIFO || p.Discipline > Sharing:
		return "discipline", errors.New("is unknown")
	case !isValidDistribution(p.Service):
		return "service", errors.New("must be a distribution of times that are not negative")
	case p.Slowdown != nil && p.Servers != Unlimited:
		return "slowdown", errors.New("takes the place of a queue, so it needs unlimited servers")
	}
	return "slowdown", p.Slowdown.validate()
}

func isValidDistribution(d Distribution) bool {
	return d != nil && d.Moments().Mean >= 0 && d.Moments().Cube < math.Inf(1)
}

// Validate returns the first mistake.
func (l Load) Validate() error {
	switch {
	case l.Clients < 0 || l.Clients > MaxClients:
		return fmt.Errorf("a closed load has from 1 to %d clients", MaxClients)
	case l.Clients > 0 && (l.Rate != 0 || l.Interarrival != nil || l.DropWhenFull), l.Rate != 0 && l.Interarrival != nil:
		return errors.New("a load has one of a rate, gaps or clients, and clients are not impatient")
	case l.Clients > 0 && !isValidDistribution(l.getDelayDistribution()), l.Clients == 0 && !(isValidDistribution(l.getDelayDistribution()) && l.getDelayDistribution().Moments().Mean > 0):
		return errors.New("a load needs a rate above 0, or clients whose thinking takes no negative time")
	}
	return nil
}

// getDelayDistribution are the times before each job: since the last arrival, or since its client's last job.
func (l Load) getDelayDistribution() Distribution {
	switch {
	case l.Clients > 0 && l.Think != nil:
		return l.Think
	case l.Clients > 0:
		return Constant(0)
	case l.Interarrival != nil:
		return l.Interarrival
	default:
		return Exponential(1 / l.Rate)
	}
}

func (l Load) computeRate() float64 { return 1 / l.getDelayDistribution().Moments().Mean }

func (p *Phase) copyCount() int { return max(p.Copies, 1) }

func (p *Phase) serverCount() int {
	if p.Servers == Unlimited {
		return math.MaxInt32
	}
	return max(p.Servers, 1)
}

// computeSpeed is how many jobs' worth of service one copy gives while it holds that many.
func (p *Phase) computeSpeed(jobs int) float64 {
	return float64(min(jobs, p.serverCount())) / p.Slowdown.factorAt(jobs)
}

// computeCapacity is the most visits a second that the phase can serve. It may be infinite.
func (p *Phase) computeCapacity() float64 {
	speed := float64(p.serverCount())
	if p.Servers == Unlimited {
		speed = 1 / p.Slowdown.computeFinalSlope()
	}
	return speed * float64(p.copyCount()) / p.Service.Moments().Mean
}

// isProductForm reports whether the phase is one of those that the BCMP theorem covers.
func (p *Phase) isProductForm() bool {
	return p.Slowdown == nil && (p.Servers == Unlimited || p.Discipline == Sharing || isMemoryless(p.Service) && p.Discipline != ShortestFirst)
}

func (n Network) isProductForm() bool {
	return !slices.ContainsFunc(n, func(p Phase) bool { return !p.isProductForm() })
}

func (n Network) getRoutes(i int) []Route {
	if n[i].Routes == nil && i+1 < len(n) {
		return []Route{{i + 1, 1}}
	}
	return n[i].Routes
}

func (n Network) hasLoop() bool {
	for i := range n {
		if slices.ContainsFunc(n[i].Routes, func(r Route) bool { return r.To <= i }) {
			return true
		}
	}
	return false
}

// hasBlocking reports whether a job may have to hold a server that it no longer needs.
func (n Network) hasBlocking() bool {
	return slices.ContainsFunc(n[1:], func(p Phase) bool { return p.Limit > 0 })
}

// computeVisitRatios returns how often a job comes to each phase, on average.
func (n Network) computeVisitRatios() []float64 {
	visits, arriving := make([]float64, len(n)), make([]float64, len(n))
	for arriving[0] = 1; slices.Max(arriving) > 1e-15 && slices.Max(visits) <= maxVisits; {
		for i := range n {
			flow := arriving[i]
			visits[i], arriving[i] = visits[i]+flow, 0
			for _, route := range n.getRoutes(i) {
				arriving[route.To] += flow * route.Probability
			}
		}
	}
	return visits
}
