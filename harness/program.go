package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/cluster"
	"example.com/squall/history"
	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/workloads"
)

// programRuntime runs programs and nothing else.
const programRuntime = "program"

// Real servers take seconds to notice a fault.
const programDuration = 10 * time.Second

// programFaults are those that need nothing of a program but its process and its sockets.
var programFaults = nemesis.Net(nemesis.Crash)

func (a *Algorithm) isProgram() bool { return a.Program != nil || a.Code != nil }

// newScenarioProgram returns the algorithm of a program that only its scenario describes. It takes any option.
func newScenarioProgram(s *Scenario) *Algorithm {
	a := &Algorithm{Name: s.Impl, Program: s.Program}
	for name := range s.Set {
		a.Options = append(a.Options, Option{Name: name})
	}
	return a
}

// resolveProgram completes the algorithm and the scenario of a program, each from the other.
func (r *run) resolveProgram() (err error) {
	a := *r.algorithm
	if !a.isProgram() {
		if r.Program != nil {
			return r.newKeyError("impl", fmt.Errorf("%s is an algorithm with nodes of its own; give the program another name", a.Name))
		}
		return nil
	}
	p := *cmp.Or(r.Program, a.Program, new(cluster.Program))
	if p.Home, err = resolveHome(&p, filepath.Dir(r.file), r.isStored()); err != nil {
		return r.newKeyError("program.home", err)
	}
	names := slices.Sorted(maps.Keys(workloads.ForPrograms))
	switch named := workloads.ForPrograms[strings.ToLower(p.Workload)]; {
	case named != nil:
		a.Workload = named()
	case p.Workload != "":
		return r.newKeyError("program.workload", suggest.NewUnknownNameError("workload", p.Workload, names))
	case len(a.listChecks()) == 0:
		return r.newKeyError("program.workload", fmt.Errorf("a program needs a workload: %s", strings.Join(names, ", ")))
	}
	if a.Workload.UntilHalted || a.Workload.Clients != nil && a.Workload.Clients.Service == nil {
		return fmt.Errorf("algorithm %s: a program's workload must be a Service, or have neither clients nor nodes that halt", a.Name)
	}
	if len(a.Tolerates.Kinds) == 0 {
		a.Tolerates.Kinds, a.Tolerates.Restarts = programFaults, true
	}
	// The stored scenario then has all that it takes to run again.
	a.Workload.Duration, r.algorithm, r.Program = programDuration, &a, &p
	if p.HasImages() {
		return r.applyImageDefaults()
	}
	r.On = cmp.Or(r.On, programRuntime)
	return nil
}

// configureProgram refuses what cannot be done to a program, and gives its runtime the rest.
func (r *run) configureProgram() error {
	vetter, runsPrograms := r.runtime.(cluster.ProgramValidator)
	switch {
	case r.Program == nil && r.On == programRuntime:
		return r.newKeyError("on", fmt.Errorf("%s is for programs, and %s is not one", r.On, r.Impl))
	case r.Program == nil:
		return nil
	case !runsPrograms:
		return r.newKeyError("on", fmt.Errorf("%s is a program with timers and sockets of its own, so it runs only on \"program\", or as an image on docker, and cannot be simulated", r.Impl))
	}
	if err := r.validateProgramKeys(); err != nil {
		return err
	}
	r.spec.Program = &cluster.ProgramConfig{Program: *r.Program, Code: r.algorithm.Code, Options: map[string]string{}, Calls: r.buildCalls}
	for _, o := range r.algorithm.Options {
		r.spec.Program.Options[o.Name] = o.Default
	}
	maps.Copy(r.spec.Program.Options, r.Set)
	if r.algorithm.Workload.Eventual {
		r.spec.Program.HasConverged = func(record *cluster.Record) bool {
			results, err := r.runChecks(context.Background(), record)
			return err != nil || checkers.Worst(results).Verdict == checkers.Pass
		}
	}
	if key, err := vetter.ValidateProgram(&r.spec); err != nil {
		return r.newKeyError(strings.TrimSuffix("program."+key, "."), err)
	}
	return nil
}

func (r *run) validateProgramKeys() error {
	for i, f := range r.Plan {
		key := fmt.Sprintf("plan[%d]", i)
		if f.Generated {
			key = "faults"
		}
		switch {
		case f.Kind == nemesis.Disk:
			return r.newKeyError(key, errors.New("a program cannot be given disk faults: SIGKILL keeps what it wrote and did not sync, so power loss is not tested"))
		case !slices.Contains(programFaults, f.Kind):
			return r.newKeyError(key, fmt.Errorf("a program cannot be given %s faults; it takes crash, pause, partition, loss, duplicate, reorder and latency", f.Kind))
		case f.HasTrigger() || f.Nth > 0:
			return r.newKeyError(key, errors.New("a program's steps cannot be seen, so its faults take no when, steps or nth; give a start"))
		}
	}
	for key, given := range map[string]bool{"disk": r.Disk != nil, "cpu": !r.CPU.IsZero(), "payload": r.Payload > 0, "flood_limit": r.FloodLimit > 0} {
		if given {
			return r.newKeyError(key, errors.New("has no meaning for a program"))
		}
	}
	return nil
}

// buildCalls puts the operations in terms that need no workload.
func (r *run) buildCalls() (calls []cluster.Call) {
	for _, op := range r.operations() {
		service := r.algorithm.Workload.Clients.Service
		calls = append(calls, cluster.Call{
			F: op.F, Key: op.Key, From: op.From, Value: op.Value, Client: op.Client, At: op.At, Node: op.Node,
			Invoke: service.Call(op),
			Return: func(a cluster.Answer) history.Event {
				e := service.Return(op, workloads.Reply{Value: a.Value, Mismatch: a.Mismatch})
				if a.Values != nil && op.F == workloads.Read {
					e.Value = history.Value(strings.ReplaceAll(fmt.Sprint(a.Values), " ", ","))
				}
				return e
			},
			Validate: func(answer cluster.Answer) error { return validateAnswer(r.Program.Workload, op.F, answer) },
		})
	}
	return calls
}

// validateAnswer returns an error if a client's answer to function has the wrong shape for the built-in workload.
// Recording it would change the operation, and the server would fail for the client's bug.
func validateAnswer(workload, function string, answer cluster.Answer) error {
	isSet := strings.EqualFold(workload, "set")
	switch {
	case workload == "": // the Go code's own, whose functions are unknown here
		return nil
	case answer.Mismatch && function != workloads.CAS:
		return errors.New(`only a cas can have "mismatch"`)
	case !isSet && answer.Values != nil:
		return fmt.Errorf(`the workload %s needs one integer as "value", not a list`, workload)
	case isSet && function == workloads.Read && answer.Value != 0:
		return errors.New(`the workload set needs a list as "value"`)
	default:
		return nil
	}
}

// hasSuccessAroundOutage reports whether operations succeeded before and after a fault that stopped every node, when none could.
func hasSuccessAroundOutage(record *cluster.Record, nodes int) bool {
	served := func(from, to time.Duration) bool {
		return slices.ContainsFunc(record.History, func(e history.Event) bool { return e.Type == history.OK && from <= e.Time && e.Time < to })
	}
	return slices.ContainsFunc(record.InjectedFaults, func(s nemesis.InjectedFault) bool {
		return (s.CrashesNodes() || s.Kind == nemesis.Pause) && len(s.Nodes) == nodes && served(0, s.Start) && served(s.End, nemesis.Forever)
	})
}

// listUntested lists what a reader might take a run to have tested, and it has not.
func (r *run) listUntested() []string {
	if r.Program == nil {
		return nil
	}
	return []string{"power loss, since SIGKILL keeps the writes that were not synced"}
}
