package nemesis

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/node"
	"example.com/squall/topology"
)

func newTestView(self topology.ID, now time.Duration, faults ...Fault) *View {
	var strikes []InjectedFault
	for i, f := range faults {
		strikes = append(strikes, InjectedFault{Index: i, Fault: f, End: time.Second})
	}
	v := &View{Self: self, Model: new(Model), Random: NewKeyedRand(1), TookEffect: func(int) {}}
	v.Advance(strikes, now, 0)
	return v
}

func decideTestDelivery(v *View, to topology.ID, step int) Fate {
	return v.DecideDelivery(to, &node.Parcel{Label: node.Label{Step: uint32(step)}}, 100)
}

func TestPartitionShapes(t *testing.T) {
	for _, c := range []struct {
		fault Fault
		want  string // for each sender, who hears it
	}{
		{Fault{Mode: Isolate, Nodes: []topology.ID{1}}, "x.xxx .x... x.xxx x.xxx x.xxx"},
		{Fault{Mode: Halves, Nodes: []topology.ID{0, 1}}, "xx... xx... ..xxx ..xxx ..xxx"},
		{Fault{Mode: Bridge, Nodes: []topology.ID{0, 1, 2}}, "xxx.. xxx.. xxxxx ..xxx ..xxx"},
		{Fault{Mode: Ring, Nodes: topology.Nodes(5)}, "xx..x xxx.. .xxx. ..xxx x..xx"},
		{Fault{Mode: OneWay, Nodes: []topology.ID{0}}, "x.... xxxxx xxxxx xxxxx xxxxx"},
		{Fault{Mode: OneWay, Nodes: []topology.ID{0}, To: []topology.ID{1}}, "x.xxx xxxxx xxxxx xxxxx xxxxx"},
	} {
		c.fault.Kind = Partition
		got := ""
		for _, from := range topology.Nodes(5) {
			for _, to := range topology.Nodes(5) {
				got += map[bool]string{false: "x", true: "."}[decideTestDelivery(newTestView(from, 0, c.fault), to, 1).Lost]
			}
			got += " "
			if decideTestDelivery(newTestView(from, time.Second, c.fault), 4-from, 1).Lost || decideTestDelivery(newTestView(from, 0, c.fault), topology.Client(0), 1).Lost {
				t.Errorf("%s drops a message after its end, or to a client", c.fault.Name())
			}
		}
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s: got %s, want %s", c.fault.Name(), got, c.want)
		}
	}
}

func TestRatesAreWithinTheBinomialInterval(t *testing.T) {
	const n, rate = 20_000, 0.1
	for _, kind := range []Kind{Loss, Duplicate, Reorder} {
		v, hits := newTestView(0, 0, Fault{Kind: kind, Rate: rate, Delay: time.Second}), 0.0
		for step := range n {
			if decideTestDelivery(v, 1, step) != (Fate{}) {
				hits++
			}
		}
		if math.Abs(hits-n*rate) > 4*math.Sqrt(n*rate*(1-rate)) {
			t.Errorf("%s hit %g of %d", kind, hits, n)
		}
	}
}

func TestRemovingAFaultDoesNotShiftAnother(t *testing.T) {
	loss := Fault{Kind: Loss, Rate: 0.5}
	alone, together := newTestView(0, 0, loss), newTestView(0, 0, Fault{Kind: Reorder, Rate: 0.5, Delay: time.Second}, loss)
	for step := range 1000 {
		if decideTestDelivery(alone, 1, step).Lost != decideTestDelivery(together, 1, step).Lost {
			t.Fatalf("message %d has another fate", step)
		}
	}
}

func TestBandwidthQueuesMessages(t *testing.T) {
	v := newTestView(0, 0, Fault{Kind: Latency, Mode: Bandwidth, BytesPerSecond: 400})
	for i, want := range []time.Duration{250, 500, 750, 1000, 1000} { // the limit is lifted at one second
		if got := decideTestDelivery(v, topology.ID(1+i%2), i).Delay; got != want*time.Millisecond {
			t.Errorf("message %d waits %v", i, got)
		}
	}
}

func TestDelayDistributions(t *testing.T) {
	for shape, want := range map[Mode][3]float64{ // the mean, the median and the 99th percentile
		Constant: {1, 1, 1}, Uniform: {1, 1, 1.98}, Exponential: {1, math.Ln2, math.Log(100)}, Pareto: {1, math.Sqrt2 / 2, 5},
	} {
		dice, sum := NewKeyedRand(7), 0.0
		draws := make([]float64, 200_000)
		for i := range draws {
			draws[i] = Delay{shape, time.Second}.Sample(&dice).Seconds()
			sum += draws[i]
		}
		slices.Sort(draws)
		for i, got := range []float64{sum / float64(len(draws)), draws[len(draws)/2], draws[len(draws)*99/100]} {
			if math.Abs(got/want[i]-1) > 0.03 {
				t.Errorf("%s: figure %d is %g, want %g", shape, i, got, want[i])
			}
		}
	}
}

// These are SplitMix64's published first outputs for the state 1234567. Stored runs depend on the generator.
func TestKeyedRandOutputIsStable(t *testing.T) {
	dice := KeyedRand{1234567}
	if a, b := dice.Uint64(), dice.Uint64(); a != 6457827717110365317 || b != 3203168211198807973 {
		t.Errorf("got %d and %d", a, b)
	}
}

func TestClockFaults(t *testing.T) {
	const ms = time.Millisecond
	self := []topology.ID{0}
	for _, c := range []struct {
		fault                Fault
		during, after, timer time.Duration // the clock at 0.5 s and at 2 s, and the length of a 100 ms timer
	}{
		{Fault{Mode: Skew, Nodes: self, Offset: -200 * ms}, 300 * ms, 2000 * ms, 100 * ms},
		{Fault{Mode: Jump, Nodes: self, Offset: 200 * ms}, 700 * ms, 2200 * ms, 100 * ms},
		{Fault{Mode: Drift, Nodes: self, Speed: 2}, 1000 * ms, 3000 * ms, 50 * ms},
		{Fault{Mode: Drift, Nodes: self, Speed: 0.125}, 62500 * time.Microsecond, 1125 * ms, 537500 * time.Microsecond}, // the timer outlasts the fault
		{Fault{Mode: Drift, Nodes: []topology.ID{1}, Speed: 2}, 500 * ms, 2000 * ms, 100 * ms},
	} {
		c.fault.Kind = Clock
		during, after := newTestView(0, 500*ms, c.fault), newTestView(0, 2000*ms, c.fault)
		if during.ReadClock() != c.during || after.ReadClock() != c.after || during.ScaleTimer(100*ms) != c.timer || after.ScaleTimer(ms) != ms {
			t.Errorf("%s: %v, %v, %v", c.fault.Mode, during.ReadClock(), after.ReadClock(), during.ScaleTimer(100*ms))
		}
	}
}

func TestGeneratedPlansAreValidAndWithinModel(t *testing.T) {
	model := &Model{Kinds: Net(Crash, Clock, Disk, Byzantine), Faulty: UnderAThird, Damaged: AtMost(1), Exempt: []topology.ID{0}, Roles: []string{"leader"}}
	seen := map[string]bool{}
	for seed := range uint64(3000) {
		model.Restarts = seed%2 == 0
		brief := PlanOptions{Kinds: model.Kinds, Model: model, NodeCount: 1 + int(seed%9), FaultPhaseEnd: 10 * time.Millisecond << (seed % 23), MayFinishEarly: seed%7 == 0}
		for _, plan := range []Plan{GeneratePlan(seed, brief), GenerateSwarmPlan(seed, brief, Tactics{true, true, true})} {
			var strikes []InjectedFault
			for _, f := range plan {
				if err := f.Validate(model, brief.NodeCount, brief.FaultPhaseEnd); err != nil {
					t.Fatalf("seed %d: %+v: %v", seed, f, err)
				}
				seen[f.Name()] = true
				f.Nodes = model.SelectTargets(&f, brief.NodeCount, nil, strikes, NewKeyedRand(seed))
				if len(f.Nodes) > 0 {
					strikes = append(strikes, InjectedFault{Fault: f, End: model.ComputeFaultEnd(&f, brief.FaultPhaseEnd)})
				}
			}
			if breach := model.FindViolation(strikes, brief.NodeCount); breach != "" {
				t.Fatalf("seed %d: %s", seed, breach)
			}
		}
	}
	for kind, known := range modesByKind {
		for _, mode := range known {
			if name := string(kind) + "/" + string(mode); !seen[name] {
				t.Errorf("%s is never drawn", name)
			}
		}
	}
}

func TestFindViolation(t *testing.T) {
	model := &Model{Kinds: []Kind{Crash}, Faulty: UnderHalf, Exempt: []topology.ID{0}}
	crash := func(end time.Duration, ids ...topology.ID) InjectedFault {
		return InjectedFault{Kind: Crash, Nodes: ids, End: end}
	}
	for want, strikes := range map[string][]InjectedFault{
		"loss faults":  {{Kind: Loss}},
		"stay correct": {crash(Forever, 0)},
		"stay down":    {crash(time.Second, 1)},
		"3 of 5":       {crash(Forever, 1, 2), crash(Forever, 3)},
	} {
		if got := model.FindViolation(strikes, 5); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMutationChangesOneLeafOfAnyShape(t *testing.T) {
	type message struct {
		Count uint8
		Name  string
		List  []int
		ByKey map[string]bool
		Inner *struct{ X float64 }
		Open  any
	}
	fresh := func() message {
		return message{List: []int{1, 2}, ByKey: map[string]bool{"a": true}, Inner: &struct{ X float64 }{1}, Open: 3}
	}
	changed := map[int]bool{}
	for seed := range uint64(200) {
		lie, honest, differences := reflect.ValueOf(mutateMessage(fresh(), NewKeyedRand(seed).Rand())), reflect.ValueOf(fresh()), 0
		for i := range lie.NumField() {
			if !reflect.DeepEqual(lie.Field(i).Interface(), honest.Field(i).Interface()) {
				changed[i] = true
				differences++
			}
		}
		if differences != 1 {
			t.Fatalf("seed %d changed %d fields", seed, differences)
		}
	}
	if len(changed) != 6 {
		t.Errorf("only fields %v were ever changed", changed)
	}
}
