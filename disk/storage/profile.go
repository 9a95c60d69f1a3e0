package storage

import (
	"math"
	"slices"

	"example.com/squall/queueing"
)

// How much of a workload is looked at.
const (
	maxSampleRequests    = 1 << 14
	maxSampleSubrequests = 1 << 16
)

// A profile is what a workload asks of the drives. Formulas need the moments of service times that
// depend on addresses and on each other, so they are taken by serving a sample, with no queues.
type profile struct {
	units              float64 // that get any work
	foreground, cached flow
	// Of the requests that wait for a drive: their share, their time there if nothing else were, and
	// how many stages they have. A stage has width pieces, which queue behind fan different requests.
	driveFraction, stages, width, independentWaits float64
	idleLatency                                    queueing.Moments
}

// A flow is the pieces of one priority, as one unit sees them.
type flow struct {
	fraction   float64            // of the rate of requests
	arrivalSCV float64            // the squared coefficient of variation of their gaps
	services   []queueing.Moments // when the scheduler has 1, 2, 3... to choose from
}

// A sampledFlow gathers a flow.
type sampledFlow struct {
	subrequests       []subrequest
	services, gaps    queueing.Empirical
	lastRequestByUnit map[int]int // the request that last came to each unit
}

func (f *sampledFlow) add(p subrequest, service float64, request int) {
	if last, seen := f.lastRequestByUnit[p.unit]; seen {
		f.gaps = append(f.gaps, float64(request-last))
	}
	f.subrequests, f.services, f.lastRequestByUnit[p.unit] = append(f.subrequests, p), append(f.services, service), request
}

func newProfile(m *Model, sample []Request) *profile {
	random := queueing.NewRandom(1)
	a, p := newArray(m, random), new(profile)
	urgent, cached := &sampledFlow{lastRequestByUnit: map[int]int{}}, &sampledFlow{lastRequestByUnit: map[int]int{}}
	var alone queueing.Empirical
	var pieces []subrequest
	var ahead []int
	busy, used, requests := make([]float64, a.countUnits()), map[int]bool{}, 0
	for ; requests < len(sample) && len(urgent.subrequests)+len(cached.subrequests) < maxSampleSubrequests; requests++ {
		r, f := sample[requests], urgent
		if r.Kind == Flush || m.Cache != nil && r.Kind == Read && random.Uniform() < m.Cache.ReadHits {
			continue
		} else if m.Cache != nil && r.Kind == Write {
			f = cached
		}
		start, took := random.Uniform(), 0.0 // at any angle of the platters
		for stage := range stageCount {
			pieces = a.appendSubrequests(r, stage, pieces[:0])
			longest := 0.0
			ahead = ahead[:0]
			for _, x := range pieces {
				x.cached, ahead = f == cached, append(ahead, max(urgent.lastRequestByUnit[x.unit], cached.lastRequestByUnit[x.unit]))
				service := a.serveSubrequest(&x, start+took+busy[x.unit])
				f.add(x, service, requests)
				busy[x.unit], used[x.unit] = busy[x.unit]+service, true
				longest = max(longest, busy[x.unit])
			}
			for _, x := range pieces {
				busy[x.unit] = 0
			}
			took += longest
			if f == urgent && len(pieces) > 0 {
				slices.Sort(ahead)
				p.stages, p.independentWaits = p.stages+1, p.independentWaits+float64(len(slices.Compact(ahead)))
			}
		}
		if f == urgent {
			alone = append(alone, took)
		}
	}
	// A unit that a long sample misses is out of the workload's reach. One that a short sample misses is not.
	p.units = float64(a.countUnits())
	if len(urgent.subrequests)+len(cached.subrequests) > 16*a.countUnits() {
		p.units = float64(len(used))
	}
	if len(alone) > 0 {
		p.driveFraction, p.independentWaits, p.idleLatency = float64(len(alone))/float64(requests), p.independentWaits/p.stages, alone.Moments()
		p.width, p.stages = float64(len(urgent.subrequests))/p.stages, p.stages/float64(len(alone))
	}
	p.foreground, p.cached = urgent.toFlow(m, float64(requests)*p.units), cached.toFlow(m, float64(requests)*p.units)
	return p
}

func (f *sampledFlow) toFlow(m *Model, chances float64) flow {
	result := flow{fraction: float64(len(f.subrequests)) / chances, arrivalSCV: 1, services: []queueing.Moments{f.services.Moments()}}
	if gaps := f.gaps.Moments(); gaps.Mean > 0 {
		// A gap is so many exponential ones between requests.
		result.arrivalSCV = 1/gaps.Mean + gaps.SCV()
	}
	if len(f.subrequests) == 0 || m.HDD == nil {
		return result
	}
	// The gain changes slowly, so only some sizes of the choice are tried, and those between are read off a line.
	for window := m.Scheduler.getWindow(); len(result.services) < window; {
		from := len(result.services)
		to := min(from+(from+1)/2, window)
		known, next := result.services[from-1], f.measureScheduledService(m, to, 0)
		for choice := from + 1; choice <= to; choice++ {
			result.services = append(result.services, known.Mix(next, float64(choice-from)/float64(to-from)))
		}
	}
	if len(result.services) == 1 && slices.ContainsFunc(f.subrequests, func(p subrequest) bool { return p.Kind == Write && !p.cached }) {
		// Writes in order miss no turn once they queue, even if they are served as they came.
		result.services = append(result.services, f.measureScheduledService(m, 2, 0))
	} else if s := m.Scheduler; s != nil && s.Policy == Deadline && !f.subrequests[0].cached {
		// Behind a backlog every request is overdue, and the jumps to them cost throughput.
		result.services = append(result.services, f.measureScheduledService(m, s.getWindow(), math.Inf(1)))
	}
	return result
}

// measureScheduledService returns the service of hard disks whose schedulers always have so many pieces to choose from.
// Each is already so many seconds old when it joins them.
func (f *sampledFlow) measureScheduledService(m *Model, choice int, age float64) queueing.Moments {
	a := newArray(m, nil)
	clocks, queues, waiting := make([]float64, a.countUnits()), make([]*unitQueue, a.countUnits()), make([]int, a.countUnits())
	for i := range queues {
		queues[i] = newUnitQueue(m, a.drives[i], func() float64 { return clocks[i] })
	}
	services, free := make(queueing.Empirical, 0, len(f.subrequests)), new(job)
	for _, p := range f.subrequests[:min(len(f.subrequests), maxSampleRequests)] {
		free.Data.subrequest, free.EnteredAt = p, clocks[p.unit]-age
		queues[p.unit].Push(free)
		if waiting[p.unit] < choice-1 {
			waiting[p.unit]++
			free = new(job)
			continue
		}
		free = queues[p.unit].Pop()
		service := a.serveSubrequest(&free.Data.subrequest, clocks[p.unit])
		services, clocks[p.unit] = append(services, service), clocks[p.unit]+service
	}
	if len(services) == 0 { // a short trace never offers that choice
		return f.services.Moments()
	}
	return services.Moments()
}
