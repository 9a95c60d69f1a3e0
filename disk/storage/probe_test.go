package storage

import (
	"testing"

	"example.com/squall/queueing"
)

// The open load itself is the judge: it must be served below the stated saturation, and fall behind above it.
func TestSaturationOfStreamsThatInterleave(t *testing.T) {
	const raid5 = "raid: {level: 5, drives: 5}\n"
	const collected = "flash: {capacity: 256GB, channels: 4, page: 16KiB, read: 60us, write: 600us, gc: {spare: 0.07, block_pages: 128, erase: 5ms}}\n"
	for _, c := range []struct {
		model     string
		readShare float64
	}{
		{plainHDD + raid5, 0}, {plainHDD + raid5, 1}, {plainHDD + raid5, 0.5},
		{collected + raid5 + "cache: {size: 1MiB}", 0},
		{plainHDD + "cache: {size: 1MiB}\nscheduler: elevator", 0.5},
	} {
		s := mustNewAnalysis(t, parseModel(t, c.model), Workload{Size: 4 << 10, ReadShare: c.readShare, Sequential: true})
		for _, share := range []float64{0.8, 1.3} {
			const requests = 40_000
			_, backlog, err := s.runSimulation(s.Model, Load{Rate: share * s.Capacity}, queueing.Options{Jobs: requests, Seed: 7})
			if err != nil || (backlog > requests/25) != (share > 1) {
				t.Errorf("%s\nwith %v at %v of %.0f a second: a backlog of %d, %v", c.model, &s.Workload, share, s.Capacity, backlog, err)
			}
		}
	}
}
