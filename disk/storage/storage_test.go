package storage

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"example.com/squall/disk"
	"example.com/squall/internal/strictyaml"
	"example.com/squall/queueing"
)

const (
	plainHDD   = "hdd: {capacity: 1TB, rpm: 6000, track_seek: 1ms, full_seek: 16ms, transfer: 100MB/s}\n"
	plainFlash = "flash: {capacity: 100GB, channels: 4, page: 4KiB, read: 100us, write: 200us}\n"
)

var reads, writes = Workload{Size: 4 << 10, ReadShare: 1}, Workload{Size: 4 << 10}

func parseModel(t *testing.T, text string) (m Model) {
	t.Helper()
	if _, err := strictyaml.Decode([]byte(text), &m); err != nil {
		t.Fatal(err)
	}
	return m
}

func simulateModel(t *testing.T, text string, w Workload, load Load) queueing.Result {
	t.Helper()
	r, err := mustNewAnalysis(t, parseModel(t, text), w).Simulate(load, 10_000, 1)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func assertNear(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*want) {
		t.Errorf("%s is %.6g, want %.6g within %g%%", what, got, want, 100*share)
	}
}

func TestHardDisk(t *testing.T) {
	// The root of the distance between two random places has a mean of 8/15.
	assertNear(t, "a random read", simulateModel(t, plainHDD, reads, Load{Depth: 1}).Latency.Mean, 0.001+0.015*8/15+0.005+4096/100e6, 0.01)
	stream := Workload{Size: 4 << 10, ReadShare: 1, Sequential: true}
	assertNear(t, "a read in order", simulateModel(t, plainHDD, stream, Load{Depth: 1}).Latency.Mean, 4096/100e6, 1e-6)
	stream.ReadShare = 0
	assertNear(t, "a write that just misses its block", simulateModel(t, plainHDD+"phases: [{name: a, service: 50us}]", stream, Load{Depth: 1}).Latency.Mean, 0.01, 0.01)
}

func TestSchedulers(t *testing.T) {
	results := map[Policy]queueing.Result{}
	for _, policy := range []Policy{FIFO, ShortestSeek, Elevator, Deadline} {
		results[policy] = simulateModel(t, plainHDD+"scheduler: "+string(policy), reads, Load{Depth: 32})
		if gain := results[policy].Throughput / results[FIFO].Throughput; policy != FIFO && gain < 1.5 {
			t.Errorf("%s gains only %.2f times over fifo", policy, gain)
		}
	}
	// A sweep one way comes back to any place sooner than one both ways, and the nearest first may never.
	oneWay := simulateModel(t, plainHDD+"scheduler: {policy: deadline, read_expiry: 1m}", reads, Load{Depth: 32})
	if !(oneWay.P999 < results[Elevator].P999 && results[Elevator].P999 < results[ShortestSeek].P999) {
		t.Errorf("tails: one way %v, elevator %v, shortest seek %v", oneWay.P999, results[Elevator].P999, results[ShortestSeek].P999)
	}
}

func TestAnOverdueReadGoesFirst(t *testing.T) {
	m := parseModel(t, plainHDD+"scheduler: deadline")
	for _, c := range []struct {
		kind  Kind
		now   float64
		first int64
	}{{Read, 0.4, 1e9}, {Read, 0.6, 9e9}, {Write, 0.6, 1e9}, {Write, 6, 9e9}} {
		q := newUnitQueue(&m, newHardDisk(m.HDD), func() float64 { return c.now })
		q.Push(&job{Data: task{subrequest: subrequest{Request: Request{c.kind, 9e9, Sector}}}})
		q.Push(&job{Data: task{subrequest: subrequest{Request: Request{c.kind, 1e9, Sector}}}, EnteredAt: c.now})
		if got := q.Pop().Data.Offset; got != c.first {
			t.Errorf("%+v: %d goes first", c, got)
		}
	}
}

func TestFlash(t *testing.T) {
	assertNear(t, "reads", mustNewAnalysis(t, parseModel(t, plainFlash), reads).Capacity, 4/100e-6, 1e-9)
	assertNear(t, "eight pages on four channels", simulateModel(t, plainFlash, Workload{Size: 32 << 10, ReadShare: 1}, Load{Depth: 1}).Latency.Mean, 200e-6, 1e-6)
	// With a spare share of ln 4 - 1, half of a collected block is live.
	collected := "flash: {capacity: 100GB, channels: 4, page: 4KiB, read: 100us, write: 200us, gc: {spare: 0.386294, block_pages: 100, erase: 2ms}}"
	assertNear(t, "random writes", simulateModel(t, collected, writes, Load{Depth: 256}).Throughput, 4/(220e-6+100e-6+220e-6), 0.03)
	assertNear(t, "writes in order", simulateModel(t, collected, Workload{Size: 4 << 10, Sequential: true}, Load{Depth: 256}).Throughput, 4/220e-6, 0.03)
}

func TestRAID(t *testing.T) {
	for _, c := range []struct {
		raid  string
		w     Workload
		costs float64 // of channel time for each request
	}{
		{"{level: 0, drives: 4}", writes, 200e-6}, {"{level: 1, drives: 4}", reads, 100e-6}, {"{level: 1, drives: 4}", writes, 4 * 200e-6},
		{"{level: 5, drives: 4}", reads, 100e-6}, {"{level: 5, drives: 4}", writes, 2*100e-6 + 2*200e-6},
		{"{level: 5, drives: 4, stripe: 16KiB}", Workload{Size: 48 << 10}, 16 * 200e-6},
	} {
		text := plainFlash + "raid: " + c.raid
		assertNear(t, c.raid+" solved", mustNewAnalysis(t, parseModel(t, text), c.w).Capacity, 16/c.costs, 1e-6)
		assertNear(t, c.raid+" simulated", simulateModel(t, text, c.w, Load{Depth: 400}).Throughput, 16/c.costs, 0.08)
	}
}

// Every sector has one place, and no row keeps its parity on a drive that has some of its data.
func TestStripesCoverEachSectorOnce(t *testing.T) {
	m := parseModel(t, plainHDD+"raid: {level: 5, drives: 4, stripe: 4KiB}")
	a, random := newArray(&m, nil), rand.New(rand.NewPCG(1, 1))
	places := func(r Request, stage int) map[[2]int64]int {
		found := map[[2]int64]int{}
		for _, p := range a.appendSubrequests(r, stage, nil) {
			for offset := p.Offset; offset < p.Offset+p.Size; offset += Sector {
				found[[2]int64{int64(p.unit), offset}]++
			}
		}
		return found
	}
	for range 200 {
		r := Request{Write, random.Int64N(200) * Sector, (1 + random.Int64N(80)) * Sector}
		written, data := places(r, stageWrite), map[[2]int64]int{}
		for offset := r.Offset; offset < r.Offset+r.Size; offset += Sector {
			for place := range places(Request{Read, offset, Sector}, stageRead) {
				parity := [2]int64{3 - place[1]/4096%4, place[1]}
				data[place]++
				if written[place] != 1 || written[parity] != 1 || parity == place {
					t.Fatalf("%+v: sector %d or its parity is not written once", r, offset/Sector)
				}
			}
		}
		r.Kind = Read
		if int64(len(data))*Sector != r.Size || !reflect.DeepEqual(data, places(r, stageRead)) {
			t.Fatalf("%+v is not read from where its sectors are", r)
		}
	}
}

func TestCache(t *testing.T) {
	text := plainHDD + "phases: [{name: a, service: 50us}]\ncache: {size: 1MiB, flush: 2ms, read_hits: 0.5}"
	bare := simulateModel(t, plainHDD, writes, Load{Depth: 1})
	assertNear(t, "a write with room", simulateModel(t, text, writes, Load{Rate: 30}).Latency.Mean, 50e-6, 0.01)
	assertNear(t, "writes once it is full", simulateModel(t, text, writes, Load{Depth: 1}).Throughput, bare.Throughput, 0.02)
	assertNear(t, "reads", simulateModel(t, text, reads, Load{Depth: 1}).Latency.Mean, 50e-6+bare.Latency.Mean/2, 0.03)
	assertNear(t, "a write and a flush", 2*simulateModel(t, text, Workload{Size: 4 << 10, FlushEvery: 1}, Load{Depth: 1}).Latency.Mean, bare.Latency.Mean+0.002, 0.02)
}

func TestPastSaturation(t *testing.T) {
	for _, m := range Presets() {
		for _, w := range []Workload{reads, writes} {
			s := mustNewAnalysis(t, m, w)
			solved, _ := s.Solve(Load{Rate: 1.01 * s.Capacity})
			simulated, _ := s.Simulate(Load{Rate: 1.01 * s.Capacity}, 100, 1)
			if !solved.Unstable || !simulated.Unstable || !math.IsInf(simulated.Latency.Mean, 1) || simulated.Bottleneck == "" {
				t.Errorf("%s: %+v and %+v", m.Name, solved, simulated)
			}
		}
	}
}

func TestADriveThatSaturatesSoonerThanItsEstimate(t *testing.T) {
	s := mustNewAnalysis(t, Presets()[0], reads)
	limit := s.Capacity
	s.Capacity *= 10
	if r, err := s.Simulate(Load{Rate: 1.3 * limit}, 10_000, 1); err != nil || !r.Unstable || r.Bottleneck != "hdd" {
		t.Errorf("%+v, %v", r, err)
	} else {
		assertNear(t, "capacity", r.Capacity, limit, 0.03)
	}
}

func TestEveryModelShapeSupportsEveryLoad(t *testing.T) {
	for _, text := range []string{
		plainHDD, plainHDD + "cache: {size: 64KiB}\nraid: {level: 1, drives: 2}", plainFlash + "raid: {level: 5, drives: 3}",
		plainFlash + "cache: {size: 4KiB, read_hits: 0.9}\nphases: [{name: a, service: 0s}]",
		"phases: [{name: a, bandwidth: 1GB/s, discipline: shortest-first}, {name: b, servers: unlimited, service: 1ms}]",
	} {
		m := parseModel(t, text)
		for _, w := range []Workload{{Size: 4 << 10, ReadShare: 0.5}, {Size: 8 << 10, Sequential: true, FlushEvery: 3}} {
			for _, load := range []Load{{Rate: 20}, {Rate: 1e9}, {Depth: 3}} {
				p, err := Predict(Question{Model: &m, Workload: w, Load: load, Requests: 100})
				if err != nil {
					t.Fatalf("%s, %v, %v: %v", text, &w, load, err)
				}
				for _, a := range p.Answers {
					if a.Unstable != (load.Rate > 20) || !(a.Throughput > 0 && a.Latency.Mean >= 0 && a.P99 >= a.P50) || math.IsInf(a.P99, 1) != a.Unstable {
						t.Errorf("%s, %v, %v: %+v", text, &w, load, a.Result)
					}
				}
			}
		}
	}
}

func TestMemoryIsFlat(t *testing.T) {
	s := mustNewAnalysis(t, Presets()[2], Workload{Size: 4 << 10, ReadShare: 0.7})
	allocated := func(requests int) float64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _ = s.Simulate(Load{Rate: s.Capacity / 2}, requests, 1)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	assertNear(t, "memory", allocated(200_000), allocated(10_000), 0.25)
}

func TestPresetsSurviveBeingWritten(t *testing.T) {
	for _, m := range Presets() {
		text, err := yaml.Marshal(m)
		if again := parseModel(t, string(text)); err != nil || !reflect.DeepEqual(again, m) {
			t.Errorf("%v\n%s", err, text)
		}
	}
}

// The sums are pinned, as stored runs replay only while they hold, and on every processor.
func TestSyncTimes(t *testing.T) {
	want := map[string]time.Duration{"hdd": 8341795695, "sata-ssd": 1215859081, "nvme": 185700269}
	for _, m := range Presets() {
		d, now := m.NewDevice(rand.New(rand.NewPCG(1, 2))), time.Duration(0)
		for i := range int64(1000) {
			now += d.Sync(now, []disk.Change{{File: "log", Offset: 100 * i, Data: make([]byte, 100)}})
		}
		if now != want[m.Name] {
			t.Errorf("%s: 1000 syncs take %d", m.Name, now)
		}
		assertNear(t, m.Name, m.EstimateSyncTime(100).Seconds(), now.Seconds()/1000, 0.5)
		if m.HDD != nil {
			assertNear(t, "one turn", now.Seconds()/1000, 1.0/120, 0.02)
		}
	}
}

func FuzzModel(f *testing.F) {
	for _, m := range Presets() {
		text, _ := yaml.Marshal(m)
		f.Add(text)
	}
	f.Add([]byte(plainHDD + "raid: {level: 5, drives: 3}\nphases: [{name: a, limit: 2, service: {erlang: 1ms, stages: 2}}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		var m Model
		if _, err := strictyaml.Decode(text, &m); err != nil || m.Validate() != nil {
			return
		}
		if took := m.EstimateSyncTime(100); took < 0 {
			t.Errorf("a sync takes %v", took)
		}
	})
}
