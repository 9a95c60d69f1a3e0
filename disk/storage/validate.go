package storage

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/squall/internal/quantity"
	"example.com/squall/internal/strictyaml"
	"example.com/squall/queueing"
)

// Limits of a model and its loads.
const (
	Sector     = 512
	MaxRequest = 64 << 20
	maxTime    = time.Minute
)

func newRequirementError(what string) error { return errors.New("must " + what) }

// A validator keeps the first mistake.
type validator struct{ err error }

func (c *validator) require(holds bool, key, what string) {
	if !holds && c.err == nil {
		c.err = &strictyaml.Error{Key: key, Err: newRequirementError(what)}
	}
}

func (c *validator) requireDuration(key string, t time.Duration) {
	c.require(t >= 0, key, "not be negative")
	c.require(t <= maxTime, key, "be at most a minute")
}

func (c *validator) requireSize(key string, size, least, most quantity.DiskSize) {
	c.require(size >= least && size <= most && size%Sector == 0, key, fmt.Sprintf("be whole sectors of 512 bytes, from %v to %v", least, most))
}

// Validate returns the first mistake, with its key.
func (m *Model) Validate() error {
	var c validator
	c.require(len(m.Phases) > 0 || m.hasDrive(), "phases", "list at least one phase, unless there is an hdd or a flash drive")
	c.require(len(m.Phases) <= queueing.MaxPhases, "phases", "be at most 64")
	for i, p := range m.Phases[:min(len(m.Phases), queueing.MaxPhases)] {
		key := fmt.Sprintf("phases[%d].", i)
		c.require(p.Name != "", key+"name", "be given")
		repeated := slices.IndexFunc(m.Phases, func(other Phase) bool { return other.Name == p.Name }) < i
		reserved := m.hasDrive() && p.Name == m.driveName() || m.Cache != nil && p.Name == cacheName
		c.require(!repeated && !reserved, key+"name", "differ from that of every other phase")
		p.Service.validate(&c, key+"service", p.Bandwidth == 0)
	}
	m.validateDrive(&c)
	m.validateArray(&c)
	if c.err != nil || len(m.Phases) == 0 {
		return c.err
	}
	n := m.toNetwork()
	if wrong, ok := errors.AsType[*queueing.PhaseError](n.Validate()); ok {
		return &strictyaml.Error{Key: fmt.Sprintf("phases[%d].%s", wrong.Index, wrong.Field), Err: wrong.Err}
	}
	takesTime := func(p Phase) bool { return p.Bandwidth > 0 || p.Service.toDistribution().Moments().Mean > 0 }
	c.require(m.hasDrive() || slices.ContainsFunc(m.Phases, takesTime), "phases", "take some time")
	return c.err
}

func (m *Model) validateDrive(c *validator) {
	c.require(m.HDD == nil || m.Flash == nil, "flash", "be left out beside hdd, as a model has one kind of drive")
	if h := m.HDD; h != nil {
		c.requireSize("hdd.capacity", h.Capacity, 128<<20, 1<<50)
		c.require(h.RPM >= 100 && h.RPM <= 100_000, "hdd.rpm", "be from 100 to 100000")
		c.requireDuration("hdd.track_seek", h.TrackSeek)
		c.requireDuration("hdd.full_seek", h.FullSeek)
		c.require(h.FullSeek > 0 && h.FullSeek >= h.TrackSeek, "hdd.full_seek", "be given, and no less than track_seek")
		c.require(h.Transfer >= 8e6, "hdd.transfer", "be at least 1MB/s")
	}
	if f := m.Flash; f != nil {
		c.requireSize("flash.capacity", f.Capacity, 128<<20, 1<<50)
		c.require(f.Channels >= 1 && f.Channels <= 256, "flash.channels", "be from 1 to 256")
		c.requireSize("flash.page", f.Page, Sector, 1<<20)
		f.Read.validate(c, "flash.read", true)
		f.Write.validate(c, "flash.write", true)
		if c.err == nil {
			c.require(f.Read.toDistribution().Moments().Mean > 0, "flash.read", "take some time")
			c.require(f.Write.toDistribution().Moments().Mean > 0, "flash.write", "take some time")
		}
		if gc := f.GC; gc != nil {
			c.require(gc.Spare >= 0.01 && gc.Spare <= 10, "flash.gc.spare", "be a share from 0.01 to 10, such as 0.28")
			c.require(gc.BlockPages >= 1 && gc.BlockPages <= 4096, "flash.gc.block_pages", "be from 1 to 4096")
			c.requireDuration("flash.gc.erase", gc.Erase)
		}
	}
	if s := m.Scheduler; s != nil {
		c.require(s.Policy != "", "scheduler.policy", "be fifo, shortest-seek, elevator or deadline")
		c.require(m.HDD != nil || s.Policy == FIFO, "scheduler", "be fifo or left out, as only an hdd has a head to move")
		c.require(s.Window >= 0 && s.Window <= 256, "scheduler.window", "be from 1 to 256")
		c.requireDuration("scheduler.read_expiry", s.ReadExpiry)
		c.requireDuration("scheduler.write_expiry", s.WriteExpiry)
		c.require(s.Policy == Deadline || s.ReadExpiry+s.WriteExpiry == 0, "scheduler.policy", "be deadline for an expiry to count")
	}
}

func (m *Model) validateArray(c *validator) {
	if cache := m.Cache; cache != nil {
		c.require(m.hasDrive(), "cache", "have an hdd or a flash drive behind it")
		c.requireSize("cache.size", cache.Size, 4<<10, 1<<30)
		cache.Flush.validate(c, "cache.flush", false)
		c.require(cache.ReadHits >= 0 && cache.ReadHits < 1, "cache.read_hits", "be a share from 0 to below 1")
	}
	if r := m.RAID; r != nil {
		c.require(m.hasDrive(), "raid", "have an hdd or a flash drive to be made of")
		c.require(r.Level != nil && slices.Contains([]int{0, 1, 5}, *r.Level), "raid.level", "be 0, 1 or 5")
		c.require(r.Drives >= 2 && r.Drives <= 64, "raid.drives", "be from 2 to 64")
		c.require(r.Level == nil || *r.Level != 5 || r.Drives >= 3, "raid.drives", "be at least 3 at level 5")
		if r.Stripe != 0 {
			c.requireSize("raid.stripe", r.Stripe, 4<<10, MaxRequest)
		}
	}
}
