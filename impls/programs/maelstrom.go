package programs

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/squall/cluster/stdio"
	"example.com/squall/harness"
	"example.com/squall/nemesis"
	"example.com/squall/node/wire"
	"example.com/squall/workloads/maelstrom"
)

// TestOptions are those of Maelstrom's workloads. Each is also a flag of "chaos test".
var TestOptions = []harness.Option{
	{Name: "topology", Help: "the `shape` that broadcast nodes are offered: " + strings.Join(maelstrom.Topologies, ", ") + " (default grid)"},
	{Name: "availability", Help: "the `share` of operations that must succeed: total, or from 0 to 1"},
	{Name: "consistency-models", Help: "the `models` that transactions are held to (default strict-serializable)"},
	{Name: "key-count", Help: "how many `keys` are in use at a time"},
	{Name: "max-txn-length", Help: "the most `steps` in a transaction (default 4)"},
	{Name: "max-writes-per-key", Help: "the most `writes` to one key (default 16)"},
	{Name: timeoutOption, Help: "the `time` that a client waits for an answer (default 5s, and 1s for lin-kv)"},
	{Name: "recovery", Help: "the `time` from healing to the final reads (default 10s)"},
}

const timeoutOption = "timeout"

const (
	// RulesOption is the option that says whose rules of evidence apply: by default, Squall's.
	RulesOption = "rules"
	// MaelstromRules let a run pass though its faults met nothing.
	MaelstromRules = "maelstrom"
	// RequestsOption is the option that, set to NoRequests, has the clients send nothing. A scenario's rate cannot be 0.
	RequestsOption = "requests"
	// NoRequests is the value of the option Requests that --rate 0 sets.
	NoRequests = "none"
)

// setMaelstromWorkload gives the description one of Maelstrom's workloads.
func (d *algorithmBuilder) setMaelstromWorkload(workload string, s *harness.Scenario) error {
	if _, given := s.Set[timeoutOption]; !given {
		// Simulated runs are short, and a client that waits for seconds would sit them out.
		// The choice is stored, since a real run is replayed in the simulator.
		set := map[string]string{timeoutOption: "default"}
		if strings.EqualFold(s.On, harness.Sim) {
			set[timeoutOption] = "100ms"
		}
		maps.Copy(set, s.Set)
		s.Set = set
	}
	test, err := NewTest(workload, s)
	if err != nil {
		return err
	}
	switch rules := strings.ToLower(s.Set[RulesOption]); rules {
	case "", "squall", MaelstromRules:
		d.AllowsIneffectiveFaults = rules == MaelstromRules
	default:
		return newOptionError(RulesOption, "must be squall or maelstrom, not %q", rules)
	}
	d.Options = slices.Concat(d.Options, TestOptions, []harness.Option{
		{Name: RulesOption, Help: "whose rules of evidence apply: squall or maelstrom"},
		{Name: RequestsOption, Help: "none, to run the nodes without a workload"},
	})
	d.Workload, d.MaxCompletionTime = test.Workload(), test.ComputeConvergenceTimeout()
	d.setup = func(names wire.Names) []stdio.Request {
		if fields := test.Topology(names); fields != nil {
			return []stdio.Request{{Type: "topology", Fields: fields}}
		}
		return nil
	}
	return nil
}

// NewTest returns the workload of Maelstrom's that a scenario's options describe.
func NewTest(workload string, s *harness.Scenario) (*maelstrom.Test, error) {
	read := optionReader{set: s.Set}
	o := maelstrom.Options{
		Workload: workload, Topology: s.Set["topology"],
		ConsistencyModels: strings.FieldsFunc(s.Set["consistency-models"], func(r rune) bool { return r == ',' || r == ' ' }),
		KeyCount:          read.readCount("key-count"), MaxTxnLength: read.readCount("max-txn-length"), MaxWritesPerKey: read.readCount("max-writes-per-key"),
		Timeout: read.readDuration(timeoutOption), Recovery: read.readDuration("recovery"),
		Outages: slices.ContainsFunc(listRequestedKinds(s), func(k nemesis.Kind) bool {
			return k == nemesis.Crash || k == nemesis.Pause || k == nemesis.Disk || k == nemesis.Byzantine
		}),
	}
	requests := s.Set[RequestsOption]
	o.NoRequests = strings.EqualFold(requests, NoRequests)
	if requests != "" && !o.NoRequests {
		return nil, newOptionError(RequestsOption, "must be %s or unset, not %q", NoRequests, requests)
	}
	var err error
	if text := s.Set["availability"]; text != "" {
		if o.Availability, err = maelstrom.ParseAvailability(text); err != nil {
			return nil, attributeErrorToOption("availability", err)
		}
	}
	listed, err := parseNames(s.Set[NamesOption], 0)
	if err := cmp.Or(read.err, err); err != nil {
		return nil, err
	} else if len(listed) > 0 {
		o.Names = wire.AssignNodeNumbers(listed)
	}
	test, err := maelstrom.New(o)
	if err != nil {
		return nil, attributeErrorToOption("", err)
	}
	return test, nil
}

// attributeErrorToOption attributes err to the option that it names, or else to option.
func attributeErrorToOption(option string, err error) error {
	if invalid, ok := errors.AsType[*maelstrom.OptionError](err); ok {
		option, err = invalid.Option, invalid.Err
	}
	return newOptionError(option, "%w", err)
}

// An optionReader keeps the first error. An option that is not set reads as 0.
type optionReader struct {
	set map[string]string
	err error
}

func (r *optionReader) readCount(option string) int {
	n, err := strconv.Atoi(r.set[option])
	if r.set[option] != "" && (err != nil || n < 1) {
		r.err = cmp.Or(r.err, newOptionError(option, "must be a whole number of at least 1, not %q", r.set[option]))
	}
	return n
}

func (r *optionReader) readDuration(option string) time.Duration {
	text := r.set[option]
	if text == "" || text == "default" {
		return 0
	}
	d, err := ParseTime(text, time.Second)
	if err == nil && d == 0 {
		err = errors.New("must be more than 0")
	}
	if err != nil {
		r.err = cmp.Or(r.err, newOptionError(option, "%w", err))
	}
	return d
}

// ParseTime reads a time of up to a day: a number of the given unit, as Maelstrom's flags take, or a duration.
func ParseTime(text string, unit time.Duration) (time.Duration, error) {
	const most = 24 * time.Hour
	text = strings.TrimSpace(text)
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n <= float64(most/unit) {
		return time.Duration(n * float64(unit)), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 && d <= most {
		return d, nil
	}
	return 0, errors.New(strconv.Quote(text) + " is not a time from 0 to 24h; write 10 for " + (10 * unit).String() + ", or give a unit")
}
