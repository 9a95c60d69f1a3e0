package cli

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"example.com/squall/cluster/proxy"
	"example.com/squall/internal/textfile"
	"example.com/squall/nemesis"
	"example.com/squall/topology"
)

const (
	reorderDelay        = 10 * time.Millisecond
	defaultPlanDuration = time.Minute
)

type proxyFlags struct {
	routes         []route
	constantFaults map[nemesis.Kind]nemesis.Fault // those that last from start to end
	generated      scenarioFlags
	planFile       string
	seed           uint64
	duration       time.Duration
	control        netip.AddrPort
}

type route struct {
	protocol string
	link     proxy.Link
}

func addProxyFlags(flags *pflag.FlagSet) *proxyFlags {
	f := &proxyFlags{constantFaults: map[nemesis.Kind]nemesis.Fault{}}
	flags.SortFlags = false
	flags.Func("udp", "forward datagrams, as `LISTEN=TARGET`; a port alone is on loopback; may be repeated", f.newRouteParser("udp"))
	flags.Func("tcp", "forward connections, as `LISTEN=TARGET`; may be repeated", f.newRouteParser("tcp"))
	flags.Func("loss", "the `share` that is lost in each direction, such as 0.1; TCP sends it again", f.newProbabilityParser(nemesis.Fault{Kind: nemesis.Loss}))
	flags.Func("duplicate", "the `share` of datagrams that arrive twice", f.newProbabilityParser(nemesis.Fault{Kind: nemesis.Duplicate}))
	flags.Func("reorder", fmt.Sprintf("the `share` that waits up to %v, so that others overtake it", reorderDelay),
		f.newProbabilityParser(nemesis.Fault{Kind: nemesis.Reorder, Delay: reorderDelay}))
	flags.Func("latency", "the `delay` in each direction: 2ms, or uniform:2ms, exponential:2ms or pareto:2ms by its mean", f.addLatency)
	flags.StringVar(&f.planFile, "plan", "", "a YAML `file` with a plan of faults, as in a scenario")
	flags.Func("faults", "the `kinds` of fault to draw a plan of: partition, loss, duplicate, reorder, latency", f.generated.addFaults)
	flags.Uint64Var(&f.seed, "seed", 0, "what every random choice is drawn from (default: a new one)")
	flags.DurationVar(&f.duration, "duration", 0, "when to stop (default: at Ctrl-C, or after a minute with --faults)")
	flags.Func("control", "the `address` of an HTTP server that takes a new plan at PUT /plan",
		func(text string) (err error) { f.control, err = parseAddress(text); return err })
	return f
}

func (f *proxyFlags) newRouteParser(protocol string) func(string) error {
	return func(text string) (err error) {
		listen, target, found := strings.Cut(text, "=")
		if !found {
			return fmt.Errorf("%q is not LISTEN=TARGET, such as 9000=127.0.0.1:6379", text)
		}
		link := proxy.Link{From: proxy.Callers, To: topology.ID(1 + len(f.routes))}
		if link.Listen, err = parseAddress(listen); err != nil {
			return err
		}
		if link.Target, err = parseAddress(target); err != nil {
			return err
		}
		if link.Target.Port() == 0 {
			return errors.New("the target's port must not be 0")
		}
		f.routes = append(f.routes, route{protocol, link})
		return nil
	}
}

func parseAddress(text string) (netip.AddrPort, error) {
	host, port, err := splitAddress(text)
	if err != nil {
		return netip.AddrPort{}, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(resolved.AddrPort().Addr().Unmap(), port), nil
}

// splitAddress takes a missing host for loopback, where Go would take every interface.
func splitAddress(text string) (host string, port uint16, err error) {
	whole := strings.TrimSpace(text)
	if rest := strings.TrimPrefix(whole, ":"); !strings.Contains(rest, ":") {
		whole = "127.0.0.1:" + rest
	}
	host, digits, err := net.SplitHostPort(whole)
	number, portErr := strconv.ParseUint(digits, 10, 16)
	if err != nil || portErr != nil || host == "" {
		return "", 0, fmt.Errorf("%q is not an address; write PORT or HOST:PORT, with a port up to 65535", strings.TrimSpace(text))
	}
	return host, uint16(number), nil
}

func (f *proxyFlags) newProbabilityParser(fault nemesis.Fault) func(string) error {
	return func(text string) (err error) {
		number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
		if fault.Rate, err = strconv.ParseFloat(strings.TrimSpace(number), 64); percent {
			fault.Rate /= 100
		}
		if err != nil || !(fault.Rate >= 0 && fault.Rate <= 1) {
			return fmt.Errorf("%q is not a share from 0 to 1; write 0.1 or 10%%", text)
		}
		f.setConstantFault(fault, fault.Rate > 0)
		return nil
	}
}

func (f *proxyFlags) addLatency(text string) error {
	var delay nemesis.Delay
	err := delay.UnmarshalText([]byte(text))
	f.setConstantFault(nemesis.Fault{Kind: nemesis.Latency, Mode: delay.Shape, Delay: delay.Mean}, delay.Mean > 0)
	return err
}

func (f *proxyFlags) setConstantFault(fault nemesis.Fault, on bool) {
	f.constantFaults[fault.Kind] = fault
	if !on {
		delete(f.constantFaults, fault.Kind)
	}
}

// resolvePlan checks the flags together, fills in their defaults and returns the plan that they make.
func (f *proxyFlags) resolvePlan(flags *pflag.FlagSet) (plan nemesis.Plan, err error) {
	kinds := slices.DeleteFunc(f.generated.overrides.Faults, func(kind nemesis.Kind) bool { return kind == nemesis.None })
	switch {
	case len(f.routes) == 0:
		return nil, errors.New("there is nothing to forward; give --udp LISTEN=TARGET or --tcp LISTEN=TARGET")
	case flags.Changed("out"):
		return nil, errors.New("--out: a proxy stores nothing; send its output to a file, with --json if a program reads it")
	case flags.Changed("duration") && (f.duration <= 0 || f.duration > proxy.MaxPlanTime):
		return nil, errors.New("--duration: must be more than 0, and at most a year")
	case len(kinds) > 0 && f.duration == 0:
		f.duration = defaultPlanDuration
	}
	if !flags.Changed("seed") {
		f.seed = rand.Uint64N(1_000_000)
	}
	for _, kind := range kinds {
		if err := proxy.CanInject(kind); err != nil {
			return nil, fmt.Errorf("--faults: %w", err)
		}
	}
	for _, kind := range proxy.Kinds {
		if fault, on := f.constantFaults[kind]; on {
			plan = append(plan, fault)
		}
	}
	plan = append(plan, proxy.GeneratePlan(f.seed, kinds, len(f.routes), f.duration)...)
	if !flags.Changed("plan") {
		return plan, nil
	}
	file, err := os.Open(f.planFile)
	if err != nil {
		return nil, fmt.Errorf("--plan: %w", err)
	}
	defer file.Close()
	scripted, err := f.readPlan(f.planFile, file)
	return append(plan, scripted...), err
}

func (f *proxyFlags) readPlan(name string, r io.Reader) (nemesis.Plan, error) {
	data, err := textfile.ReadAll(r, proxy.MaxPlanBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return proxy.ReadPlan(name, data, len(f.routes))
}
