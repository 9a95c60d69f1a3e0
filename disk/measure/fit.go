package measure

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"example.com/squall/disk/storage"
	"example.com/squall/queueing"
)

// A Fit is a model, and how near it comes to the measurements that it was made from.
type Fit struct {
	Model    *storage.Model
	Workload storage.Workload
	Points   []Point // by rising depth
	Warnings []string
}

// A Point is the median of the measurements at one depth.
type Point struct {
	Measurement
	RunCount int
	// Error is that of the model. HeldOut is that of one fitted to the other depths alone, if there are two or more.
	Error   RelativeErrors
	HeldOut *RelativeErrors
}

// RelativeErrors are shares of what was measured, above 0 where the model says more.
type RelativeErrors struct {
	IOPS float64 `json:"iops"`
	Mean float64 `json:"mean"`
	P99  float64 `json:"p99"`
}

// NewFit fits a model to measurements of one workload.
//
// From outside, a disk's phases cannot be told apart, and chains of equal ones get the tail wrong,
// since real stacks work in batches. So the model is one phase that slows down as it fills.
func NewFit(measurements []Measurement) (*Fit, error) {
	if len(measurements) == 0 {
		return nil, errors.New("there is no measurement")
	}
	first := measurements[0]
	f := &Fit{Workload: first.Workload()}
	for _, m := range measurements {
		if w := m.Workload(); m.Size != first.Size || m.Sequential != first.Sequential || math.Abs(m.ReadShare-first.ReadShare) > 0.05 {
			return nil, fmt.Errorf("%s measures %v and %s measures %v; fit each workload by itself", first.Source, &f.Workload, m.Source, &w)
		}
	}
	f.Points = ComputeMedians(measurements)
	if len(f.Points) > maxDepths {
		return nil, fmt.Errorf("there are more than %d depths", maxDepths)
	}
	f.Model = fitModel(f.Points)
	for i := range f.Points {
		p := &f.Points[i]
		var err error
		if p.Error, err = CompareModel(f.Model, p.Measurement); err != nil {
			return nil, fmt.Errorf("the measurements fit no model: %w", err)
		}
		if len(f.Points) > 2 {
			if without, err := CompareModel(fitModel(slices.Delete(slices.Clone(f.Points), i, i+1)), p.Measurement); err == nil {
				p.HeldOut = &without
			}
		}
	}
	f.addWarnings()
	return f, nil
}

const maxDepths = 64

// ComputeMedians returns a point for each depth, in order.
func ComputeMedians(measurements []Measurement) (points []Point) {
	left := slices.SortedStableFunc(slices.Values(measurements), func(a, b Measurement) int { return cmp.Compare(a.Depth, b.Depth) })
	for len(left) > 0 {
		var iops, means, tails []float64
		p := Point{Measurement: left[0]}
		for ; len(left) > 0 && left[0].Depth == p.Depth; left = left[1:] {
			iops, means, tails = append(iops, left[0].IOPS), append(means, left[0].Mean), append(tails, left[0].P99)
		}
		p.RunCount, p.IOPS, p.Mean, p.P99 = len(iops), computeMedian(iops), computeMedian(means), computeMedian(tails)
		points = append(points, p)
	}
	return points
}

func computeMedian(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// estimateLatency splits the difference between the mean and what the IOPS imply, which also counts the time between requests.
func (p *Point) estimateLatency() float64 { return math.Sqrt(p.Mean * float64(p.Depth) / p.IOPS) }

func fitModel(points []Point) *storage.Model {
	low := &points[0]
	alone := low.estimateLatency()
	if low.Depth > 1 && len(points) > 1 {
		// The first line is followed back, but a request alone is no slower than in a crowd, nor faster than its share.
		slope := (points[1].estimateLatency() - alone) / float64(points[1].Depth-low.Depth)
		alone = min(max(alone-slope*float64(low.Depth-1), alone/float64(low.Depth)), alone)
	}
	phase, ratios := storage.Phase{Name: "disk", Servers: queueing.Unlimited}, []float64{}
	for _, p := range points {
		ratios = append(ratios, math.Log(p.P99/p.estimateLatency()))
		if p.Depth > 1 {
			phase.Slowdown = append(phase.Slowdown, storage.Slowdown{Depth: p.Depth, Factor: roundToFourDigits(p.estimateLatency() / alone)})
		}
	}
	if len(points) == 1 {
		// Nothing says that it can do more, so it is taken to be saturated.
		phase.Slowdown = append(phase.Slowdown, storage.Slowdown{Depth: min(2*low.Depth, queueing.MaxClients), Factor: 2})
		phase.Slowdown = slices.CompactFunc(phase.Slowdown, func(a, b storage.Slowdown) bool { return a.Depth == b.Depth })
	}
	// A log-normal's p99 over its mean is exp(z s - s²/2), which is solved for s.
	const z = 2.3263
	s := z - math.Sqrt(max(z*z-2*max(computeMedian(ratios), 0), 0))
	phase.Service = storage.Service{LogNormal: new(time.Duration(roundToFourDigits(alone * 1e9))), CV: new(roundToFourDigits(math.Sqrt(math.Expm1(s * s))))}
	return &storage.Model{Name: "fitted", Phases: []storage.Phase{phase}}
}

// roundToFourDigits keeps four digits, which is more than was measured.
func roundToFourDigits(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
	return value
}

// CompareModel simulates a model under a measurement's load, and returns its errors.
func CompareModel(model *storage.Model, m Measurement) (RelativeErrors, error) {
	s, err := storage.NewAnalysis(model, m.Workload())
	if err != nil {
		return RelativeErrors{}, err
	}
	r, err := s.Simulate(storage.Load{Depth: m.Depth}, 50_000, 1)
	return RelativeErrors{r.Throughput/m.IOPS - 1, r.Latency.Mean/m.Mean - 1, r.P99/m.P99 - 1}, err
}

func (f *Fit) addWarnings() {
	last := len(f.Points) - 1
	switch {
	case last == 0:
		f.Warnings = append(f.Warnings, "one depth says nothing of the others, so the disk is taken to be saturated there; measure several, such as 1, 4, 16 and 64")
	case f.Points[last].estimateLatency() < 1.5*f.Points[0].estimateLatency():
		f.Warnings = append(f.Warnings, "the disk was far from saturation at every depth, so the model may overrate it; measure a greater one")
	}
	if f.Points[0].Depth > 1 {
		f.Warnings = append(f.Warnings, "depth 1 was not measured, so the latency of a request alone is a guess")
	}
}
