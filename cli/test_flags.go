package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"example.com/squall/harness"
	"example.com/squall/impls/programs"
	"example.com/squall/internal/suggest"
	"example.com/squall/internal/textfile"
	"example.com/squall/nemesis"
	"example.com/squall/node/wire"
	"example.com/squall/workloads/maelstrom"
)

// testFlags are the flags of "maelstrom test", and a few more.
type testFlags struct {
	flags *pflag.FlagSet

	bin, workload, concurrency, distribution string
	nodeCount, testCount                     int
	names                                    []string
	timeLimit, latency, interval             time.Duration
	rate                                     float64
	faultTypes                               []nemesis.FaultType
	seed                                     uint64
	logStderr, logSend, logReceive           bool
	options                                  map[string]string
}

func addTestFlags(flags *pflag.FlagSet) *testFlags {
	f := &testFlags{flags: flags, timeLimit: time.Minute, interval: 10 * time.Second, options: map[string]string{}}
	timeFlag := func(target *time.Duration, name string, unit time.Duration, help string) {
		flags.Func(name, help, func(text string) (err error) { *target, err = programs.ParseTime(text, unit); return err })
	}
	flags.SortFlags = false
	flags.StringVar(&f.bin, "bin", "", "the `program` that each node runs")
	flags.StringVarP(&f.workload, "workload", "w", "lin-kv", "the `name` of one of "+strings.Join(maelstrom.Workloads, ", "))
	flags.IntVar(&f.nodeCount, "node-count", 0, "how many nodes, called n0, n1 and so on (default: five, called n1 to n5)")
	flags.Func("nodes", "the `names` of the nodes, with commas", f.addNames)
	flags.FuncP("node", "n", "the `name` of a node; may be repeated", f.addNames)
	flags.Func("nodes-file", "a `file` with the name of a node on each line", f.readNames)
	flags.StringVar(&f.concurrency, "concurrency", "1n", "how many `clients`: a number, or as in 2n for two to each node")
	timeFlag(&f.timeLimit, "time-limit", time.Second, "the `seconds` for which load and faults go on (default 60)")
	flags.Float64Var(&f.rate, "rate", 5, "operations a second, over all clients; 0 runs the nodes without a workload")
	timeFlag(&f.latency, "latency", time.Millisecond, "the mean delay between nodes, in `milliseconds` (default 0)")
	flags.StringVar(&f.distribution, "latency-dist", "constant", "its `distribution`: constant, uniform, exponential or pareto")
	flags.Func("nemesis", "the `faults`, with commas: partition, crash (or kill), pause, loss, duplicate, reorder, latency, byzantine,\n"+
		"or one mode, as in partition/one-way", f.addFaultTypes)
	timeFlag(&f.interval, "nemesis-interval", time.Second, "the mean `seconds` for which a fault lasts, and then rests (default 10)")
	flags.Uint64Var(&f.seed, "seed", 0, "what the plan and the operations are drawn from (default: a new one)")
	for _, o := range programs.TestOptions {
		flags.Func(o.Name, o.Help, func(text string) error { f.options[o.Name] = text; return nil })
	}
	flags.IntVar(&f.testCount, "test-count", 1, "how many tests to make, up to the first that does not pass; each takes the next seed")
	flags.BoolVar(&f.logStderr, "log-stderr", false, "print what the nodes wrote to standard error, after the run")
	flags.BoolVar(&f.logSend, "log-net-send", false, "print each message that was sent, after the run")
	flags.BoolVar(&f.logReceive, "log-net-recv", false, "print each message that was received, after the run")

	// Maelstrom inherits these from Jepsen. They say nothing about nodes on one machine.
	for _, name := range []string{"leave-db-running", "logging-json", "no-ssh", "strict-host-key-checking"} {
		flags.Bool(name, false, "")
		flags.Lookup(name).Hidden = true
	}
	for _, name := range []string{"username", "password", "ssh-private-key"} {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true
	}
	return f
}

func (f *testFlags) addNames(list string) error {
	names := strings.Fields(strings.ReplaceAll(list, ",", " "))
	f.names = append(f.names, names...)
	if len(names) == 0 {
		return errors.New("names no node")
	}
	return nil
}

func (f *testFlags) readNames(path string) error {
	data, err := textfile.ReadFile(path, 1<<20)
	return cmp.Or(err, f.addNames(string(data)))
}

func (f *testFlags) addFaultTypes(list string) error {
	for name := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if strings.EqualFold(name, "kill") { // Jepsen's word
			name = string(nemesis.Crash)
		}
		var v nemesis.FaultType
		switch err := v.UnmarshalText([]byte(name)); {
		case err != nil:
			return err
		case v.Kind == nemesis.Clock || v.Kind == nemesis.Disk || v.Kind == nemesis.Custom:
			return fmt.Errorf("%s faults do not reach a program that has its own clock and files; docs/maelstrom.md says what does", v.Kind)
		case v.Kind != nemesis.None && !slices.Contains(f.faultTypes, v):
			f.faultTypes = append(f.faultTypes, v)
		}
	}
	return nil
}

// Limits of a test.
const (
	minRate   = 0.001
	maxFaults = 1000
	// floodLimit leaves Maelstrom's nodes to be as chatty as they like, short of filling the memory.
	floodLimit = 2_000_000
)

// buildScenario returns the first test, without its plan. Args are for the nodes.
func (f *testFlags) buildScenario(args []string) (s harness.Scenario, err error) {
	f.workload = strings.ToLower(f.workload)
	given := f.flags.Changed
	switch {
	case f.bin == "":
		return s, errors.New("--bin is missing: it names the program that each node runs")
	case !slices.Contains(maelstrom.Workloads, f.workload):
		return s, fmt.Errorf("--workload: %w", suggest.NewUnknownNameError("workload", f.workload, maelstrom.Workloads))
	case given("node-count") && f.nodeCount < 1:
		return s, errors.New("--node-count: must be more than 0")
	case f.testCount < 1:
		return s, errors.New("--test-count: must be more than 0")
	case f.timeLimit == 0:
		return s, errors.New("--time-limit: must be more than 0")
	case f.interval == 0:
		return s, errors.New("--nemesis-interval: must be more than 0")
	case !given("seed"):
		f.seed = rand.Uint64N(1_000_000)
	}
	s = harness.Scenario{
		Impl: programs.FormatName(f.workload, f.bin), Seed: f.seed, Nodes: f.nodeCount, Set: f.options,
		Duration: f.timeLimit, Rate: cmp.Or(f.rate, minRate), FloodLimit: floodLimit,
	}
	s.Set[programs.RulesOption] = programs.MaelstromRules
	if f.rate == 0 {
		s.Set[programs.RequestsOption] = programs.NoRequests
	}
	if s.Nodes == 0 {
		if len(f.names) == 0 {
			f.names = []string{"n1", "n2", "n3", "n4", "n5"}
		}
		s.Nodes, s.Set[programs.NamesOption] = len(f.names), strings.Join(f.names, ",")
	} else {
		f.names = nil
	}
	if len(args) > 0 {
		s.Set[programs.ArgsOption] = string(wire.Encode(args))
	}
	if err := s.Latency.UnmarshalText([]byte(f.distribution + ":0s")); err != nil {
		return s, fmt.Errorf("--latency-dist: %w", err)
	}
	s.Latency.Mean = f.latency
	digits, forEach := strings.CutSuffix(strings.ToLower(f.concurrency), "n")
	clients, err := strconv.ParseUint(digits, 10, 16)
	s.Clients = int(clients)
	if err != nil || clients == 0 {
		return s, fmt.Errorf("--concurrency: %q is no number of clients; write 10, or 2n for two to each node", f.concurrency)
	} else if forEach {
		s.Clients *= s.Nodes
	}
	return s, nil
}

// workloadsByFlag lists the workloads that read a flag, for each flag that some do not.
var workloadsByFlag = map[string][]string{
	"topology":           {"broadcast"},
	"consistency-models": {"txn-list-append", "txn-rw-register"},
	"max-txn-length":     {"txn-list-append", "txn-rw-register"},
	"key-count":          {"lin-kv", "kafka", "txn-list-append", "txn-rw-register"},
	"max-writes-per-key": {"lin-kv", "kafka", "txn-list-append", "txn-rw-register"},
}

// listIgnoredFlags returns a warning for each flag that was given and has no effect. Maelstrom accepts these too.
func (f *testFlags) listIgnoredFlags() (warnings []string) {
	isGiven := f.flags.Changed
	for _, name := range slices.Sorted(maps.Keys(workloadsByFlag)) {
		if isGiven(name) && !slices.Contains(workloadsByFlag[name], f.workload) {
			warnings = append(warnings, fmt.Sprintf("--%s is ignored: it applies only to %s", name, strings.Join(workloadsByFlag[name], ", ")))
		}
	}
	if isGiven("node-count") && slices.ContainsFunc([]string{"nodes", "node", "nodes-file"}, isGiven) {
		warnings = append(warnings, "the given node names are ignored: --node-count overrides them")
	}
	if isGiven("nemesis-interval") && !isGiven("nemesis") {
		warnings = append(warnings, "--nemesis-interval is ignored: without --nemesis there are no faults")
	}
	if isGiven("latency-dist") && f.latency == 0 {
		warnings = append(warnings, "--latency-dist is ignored: --latency is 0")
	}
	return warnings
}

// generatePlan gives the scenario the faults of its seed.
func (f *testFlags) generatePlan(s *harness.Scenario) error {
	s.Plan, s.Faults = nemesis.GenerateAlternatingPlan(s.Seed, f.faultTypes, s.Nodes, s.Duration, f.interval, maxFaults), nil
	switch {
	case len(s.Plan) > maxFaults:
		return fmt.Errorf("--nemesis-interval: that makes over %d faults; lengthen it, or shorten --time-limit", maxFaults)
	case len(s.Plan) == 0:
		s.Faults = []nemesis.Kind{nemesis.None}
	}
	// What a crash loses is seen only if its key is read when the nodes are back, before it is written again.
	if f.workload == "lin-kv" && slices.ContainsFunc(s.Plan, func(f nemesis.Fault) bool { return f.CrashesNodes() }) {
		writes := max(16, int(min(f.interval, s.Duration).Seconds()*s.Rate))
		for option, value := range map[string]int{"key-count": 10, "max-writes-per-key": writes} {
			s.Set[option] = cmp.Or(s.Set[option], strconv.Itoa(value))
		}
	}
	return nil
}

// attributeErrorToFlag words an error about a scenario's key as one about the flag that it came from.
func (f *testFlags) attributeErrorToFlag(err error) error {
	wrong, ok := errors.AsType[*harness.KeyError](err)
	if !ok {
		return err
	}
	flags := map[string]string{"impl": "bin", "nodes": "node-count", "clients": "concurrency", "duration": "time-limit", "set." + programs.NamesOption: "nodes"}
	return fmt.Errorf("--%s: %s", cmp.Or(flags[wrong.Key], strings.TrimPrefix(wrong.Key, "set.")), wrong.Err.Error())
}
