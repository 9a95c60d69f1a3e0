// Package storage predicts the latency of a storage subsystem. A request passes
// through phases of queues, then a write-back cache, a RAID layout and a drive's
// scheduler, to a hard disk or to flash. All but one of these may be left out.
package storage

import (
	"strconv"
	"strings"
	"time"

	"example.com/squall/internal/quantity"
	"example.com/squall/internal/suggest"
	"example.com/squall/queueing"
)

// A Model describes a subsystem.
type Model struct {
	// Name is for reports. In a model that has nothing else it names a preset or a file, yet to be loaded.
	Name      string     `yaml:"name,omitempty"`
	Phases    []Phase    `yaml:"phases,omitempty"`
	Cache     *Cache     `yaml:"cache,omitempty"`
	RAID      *RAID      `yaml:"raid,omitempty,flow"`
	Scheduler *Scheduler `yaml:"scheduler,omitempty,flow"`
	HDD       *HDD       `yaml:"hdd,omitempty"`
	Flash     *Flash     `yaml:"flash,omitempty"`
}

// A Phase is a queue that every request passes, such as the driver, the interface or the controller.
type Phase struct {
	Name       string              `yaml:"name"`
	Servers    Servers             `yaml:"servers,omitempty"`
	Limit      int                 `yaml:"limit,omitempty"`
	Discipline queueing.Discipline `yaml:"discipline,omitempty"`
	Service    Service             `yaml:"service,omitempty,flow"`
	// Bandwidth adds the time that a request's bytes take.
	Bandwidth quantity.Bandwidth `yaml:"bandwidth,omitempty"`
	Slowdown  []Slowdown         `yaml:"slowdown,omitempty,flow"`
}

// A Slowdown says that with Depth requests in a phase, each takes Factor times as long as one alone.
type Slowdown struct {
	Depth  int     `yaml:"depth"`
	Factor float64 `yaml:"factor"`
}

// A Cache answers a write as soon as it has room for it, and passes it on when the drive has nothing else to do.
type Cache struct {
	Size quantity.DiskSize `yaml:"size"`
	// Flush is what a flush takes once the writes before it are on the drives.
	Flush Service `yaml:"flush,omitempty,flow"`
	// ReadHits is the share of reads that need no drive.
	ReadHits float64 `yaml:"read_hits,omitempty"`
}

// A RAID is several equal drives: striped (level 0), mirrored (1), or striped with parity (5).
type RAID struct {
	Level  *int              `yaml:"level"`
	Drives int               `yaml:"drives"`
	Stripe quantity.DiskSize `yaml:"stripe,omitempty"` // what one drive holds before the next
}

// A Scheduler picks a hard disk's next request among the Window oldest.
type Scheduler struct {
	Policy      Policy        `yaml:"policy"`
	Window      int           `yaml:"window,omitempty"`
	ReadExpiry  time.Duration `yaml:"read_expiry,omitempty"`
	WriteExpiry time.Duration `yaml:"write_expiry,omitempty"`
}

// An HDD is a hard disk.
type HDD struct {
	Capacity  quantity.DiskSize  `yaml:"capacity"`
	RPM       int                `yaml:"rpm"`
	TrackSeek time.Duration      `yaml:"track_seek"` // to the next track
	FullSeek  time.Duration      `yaml:"full_seek"`  // from edge to edge
	Transfer  quantity.Bandwidth `yaml:"transfer"`
}

// Flash is a drive whose pages are dealt to channels, which each do one thing at a time.
type Flash struct {
	Capacity quantity.DiskSize `yaml:"capacity"`
	Channels int               `yaml:"channels"`
	Page     quantity.DiskSize `yaml:"page"`
	Read     Service           `yaml:"read,flow"` // of one page
	Write    Service           `yaml:"write,flow"`
	GC       *GC               `yaml:"gc,omitempty,flow"`
}

// GC is garbage collection on a drive that has been written all over.
type GC struct {
	Spare      float64       `yaml:"spare"` // hidden room, as a share of the capacity
	BlockPages int           `yaml:"block_pages"`
	Erase      time.Duration `yaml:"erase"`
}

// UnmarshalText reads the name of a preset or a file.
func (m *Model) UnmarshalText(text []byte) error {
	*m = Model{Name: strings.TrimSpace(string(text))}
	return nil
}

// IsNameOnly reports whether the model is only a name, yet to be loaded.
func (m *Model) IsNameOnly() bool {
	return m.Name != "" && m.Phases == nil && m.Cache == nil && m.RAID == nil && m.Scheduler == nil && !m.hasDrive()
}

func (m *Model) hasDrive() bool { return m.HDD != nil || m.Flash != nil }

// toNetwork returns the phases, without the time for bytes.
func (m *Model) toNetwork() (n queueing.Network) {
	for _, p := range m.Phases {
		phase := queueing.Phase{Name: p.Name, Servers: int(p.Servers), Limit: p.Limit, Discipline: p.Discipline, Service: p.Service.toDistribution()}
		for _, s := range p.Slowdown {
			phase.Slowdown = append(phase.Slowdown, queueing.SlowdownPoint{Jobs: s.Depth, Factor: s.Factor})
		}
		n = append(n, phase)
	}
	return n
}

// Servers is a number, or "unlimited".
type Servers int

// UnmarshalText reads a number or the word.
func (s *Servers) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if n, err := strconv.Atoi(typed); err == nil && n > 0 {
		*s = Servers(n)
	} else if strings.EqualFold(typed, "unlimited") {
		*s = queueing.Unlimited
	} else {
		return newRequirementError("be a whole number above 0, or unlimited")
	}
	return nil
}

// MarshalYAML writes what UnmarshalText reads.
func (s Servers) MarshalYAML() (any, error) {
	if s == queueing.Unlimited {
		return "unlimited", nil
	}
	return int(s), nil
}

// A Policy is the order in which a hard disk serves its requests.
type Policy string

// The policies.
const (
	FIFO         Policy = "fifo"
	ShortestSeek Policy = "shortest-seek"
	Elevator     Policy = "elevator" // on in one direction while there is a request that way
	Deadline     Policy = "deadline" // always upward, but between batches an overdue request goes first
)

// UnmarshalText reads a policy's name.
func (p *Policy) UnmarshalText(text []byte) error {
	*p = Policy(strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(strings.TrimSpace(string(text)))))
	switch *p {
	case FIFO, ShortestSeek, Elevator, Deadline:
		return nil
	}
	return suggest.NewUnknownNameError("policy", string(text), []string{string(FIFO), string(ShortestSeek), string(Elevator), string(Deadline)})
}

// UnmarshalText reads a scheduler that is only a policy.
func (s *Scheduler) UnmarshalText(text []byte) error { return s.Policy.UnmarshalText(text) }
