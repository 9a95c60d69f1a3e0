// Package balance has two ways to find an idle workstation for a job: ask a
// registry, or ask everyone.
//
// Both assume FIFO links, and that the two employers, n0 and n1, do not crash.
// Workstations crash and restart, and their owners come and go. Every job is
// finished, though it may be run more than once. With the registry, no
// workstation has two employers, and a job costs 8 messages. With the broadcast,
// a job goes to the least loaded of the w workstations that answer, for 2w+2.
package balance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/squall/harness"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// A ticket names one attempt of one employer to place a job. What comes under an old ticket is ignored.
type ticket int

// The messages between an employer and the workstation that it has found.
type (
	run struct {
		Ticket ticket
		Job    workloads.Job // with the work that is left
		// Confirmed says that a place was held for it. If that is gone, it comes too late.
		Confirmed bool
	}
	// alive says that a guest is still there.
	alive    struct{ Ticket ticket }
	finished struct{ Ticket ticket }
	// refused turns a guest away or out. Saved is the work that need not be done again.
	refused struct {
		Ticket ticket
		Saved  time.Duration
	}
	// dismiss says that the employer has given up on the workstation.
	dismiss struct{ Ticket ticket }
)

// settings are the same on every node.
type settings struct {
	seed    uint64
	latency time.Duration
	policy  policy
	// meanAway and present are the mean times for which an owner is each.
	meanAway, meanPresent, gracePeriod time.Duration
}

// computeTimeout is how long an employer waits to hear from a workstation.
func (s settings) computeTimeout() time.Duration { return max(60*time.Millisecond, 30*s.latency) }

// busyRole is the role of a workstation that has a guest.
const busyRole = "busy"

func newAlgorithm(name, summary string, messages ...node.Message) harness.Algorithm {
	return harness.Algorithm{
		Name: name, Summary: summary,
		Options: []harness.Option{
			{Name: "policy", Default: "warn", Help: "what becomes of a guest when the owner returns: wait, kill or warn", Compared: policies},
			{Name: "grace", Default: "2ms", Help: "how long a warned guest has to save its work"},
			{Name: "away", Default: "100ms", Help: "the mean time for which an owner is away; 0 for no owners"},
			{Name: "present", Default: "25ms", Help: "the mean time for which an owner stays"},
		},
		Messages:  append(messages, run{}, alive{}, finished{}, refused{}, dismiss{}),
		Layers:    link.FIFO(),
		Sizes:     harness.Sizes{Default: 8, Min: workloads.DispatcherCount + 1},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Restarts: true, Exempt: topology.Nodes(workloads.DispatcherCount), Roles: []string{busyRole}},
		Workload:  workloads.Jobs(),
		Checks:    []workloads.Check{workloads.Always("evicted", checkEvicted)},
	}
}

// newConfigureFunc makes the first nodes employers, and the rest workstations.
func newConfigureFunc(hire func(*dispatcher) node.Node, serve func(*workstation) node.Node) func(harness.Config) (node.Factory, error) {
	return func(c harness.Config) (node.Factory, error) {
		s, err := readSettings(c)
		return func(env node.Env) node.Node {
			if env.ID() < workloads.DispatcherCount {
				return hire(&dispatcher{Env: env, settings: s, attempts: map[ticket]*attempt{}})
			}
			return serve(&workstation{Env: env, settings: s})
		}, err
	}
}

func readSettings(c harness.Config) (settings, error) {
	var errs []error
	duration := func(name string, zero bool) time.Duration {
		d, err := time.ParseDuration(strings.TrimSpace(c.Options[name]))
		if err != nil || (d < time.Millisecond || d > 24*time.Hour) && (d != 0 || !zero) {
			errs = append(errs, fmt.Errorf("%s must be a duration from 1ms to 24h, not %q", name, c.Options[name]))
		}
		return d
	}
	s := settings{
		seed: c.Seed, latency: c.Latency, policy: policy(strings.ToLower(strings.TrimSpace(c.Options["policy"]))),
		meanAway: duration("away", true), meanPresent: duration("present", false), gracePeriod: duration("grace", true),
	}
	if !slices.Contains(policies, string(s.policy)) {
		errs = append(errs, suggest.NewUnknownNameError("policy", string(s.policy), policies))
	}
	return s, errors.Join(errs...)
}
