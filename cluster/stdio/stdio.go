// Package stdio makes a node of any executable that speaks Maelstrom's JSON
// lines. The program is a child of its node's host, so its messages cross the
// same network, and the signals that crash or pause the host reach it too.
//
// A program that runs by its own timers is carried on a real runtime only. One
// that answers init with "steps": true takes its timers and randomness from the
// host and says when each step is done, so it also runs in the simulator.
package stdio

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
	"example.com/squall/node"
	"example.com/squall/node/wire"
)

// The folders of a real run that hold something for each node.
const (
	LogDirectory  = "node-logs"
	DataDirectory = "data"
)

// A Program is what each node of a cluster runs.
type Program struct {
	Path  string
	Args  []string
	Names wire.Names
	// Listed has the names in the order in which the nodes are told them.
	Listed []string
	// Inputs gives each node that takes steps a number of its own, from 0, to stand for election with or to propose.
	Inputs []int
	// Setup holds requests that each incarnation must answer after init, before it gets any other.
	Setup []Request
	// NeedsSteps refuses a program that runs by its own timers, even on a real runtime.
	NeedsSteps bool
}

// A Request is a body's type, and its other fields as a JSON object.
type Request struct {
	Type   string
	Fields jsontext.Value
}

// A poolKey is one place for a process to work at. The simulator keeps the process for later runs.
type poolKey struct {
	command string
	node    node.ID
	twin    bool
}

// These belong to the one goroutine that takes the steps of this process's nodes.
var (
	processPool  = map[poolKey]*process{}
	runDirectory string
)

func (p *Program) newPoolKey(id node.ID, twin bool) poolKey {
	return poolKey{strings.Join(append([]string{p.Path}, p.Args...), "\x00"), id, twin}
}

// Prepare starts a node's process, and waits until that is ready or wants to talk to others.
func (p *Program) Prepare(site cluster.NodeConfig) (err error) {
	restart := false
	if len(processPool) == 0 {
		child.KillDescendantsOnExit()
	}
	if site.Dir != "" {
		if runDirectory, err = filepath.Abs(site.Dir); err != nil {
			return err
		}
		_, err := os.Stat(filepath.Join(runDirectory, DataDirectory, p.Names[site.Node]))
		restart = !errors.Is(err, fs.ErrNotExist)
	}
	worker, err := p.getOrStartProcess(site.Node, false)
	if err != nil {
		return err
	}
	switch wrong := worker.waitForHandshake(); {
	case wrong != nil && !restart: // after a restart it is a finding, which the node's first step makes
		return errors.New(p.Path + " " + worker.formatErrorWithStderr(wrong))
	case worker.stepped:
		return nil
	case p.NeedsSteps:
		return fmt.Errorf(`%s must answer init with "steps": true for this workload; docs/maelstrom.md says how`, p.Path)
	case site.Dir == "":
		return fmt.Errorf(`%s runs by its own timers, so it cannot be simulated, hunted or replayed.`+"\n"+
			`Run it with --on udp, or have it answer init with "steps": true; docs/maelstrom.md says how`, p.Path)
	default:
		return nil
	}
}

// getOrStartProcess returns the process at a post, and starts one if none is fit to work.
func (p *Program) getOrStartProcess(id node.ID, twin bool) (worker *process, err error) {
	at := p.newPoolKey(id, twin)
	worker = processPool[at]
	if worker != nil && worker.protocolErr == nil && (worker.stepped || !twin) {
		return worker, nil
	} else if worker != nil {
		worker.kill()
	}
	name := p.Names[id]
	if twin {
		name += "-twin"
	}
	if worker, err = p.startProcess(id, runDirectory, name); err == nil {
		processPool[at] = worker
	}
	return worker, err
}

// Node is the [node.Factory] of a program that has been prepared.
func (p *Program) Node(env node.Env) node.Node {
	r := &relay{ExternalEnv: env.(cluster.ExternalEnv), program: p}
	first := processPool[p.newPoolKey(env.ID(), false)]
	if first != nil && !r.IsTwin() && runDirectory != "" {
		r.process = first // even if it is in trouble, which is then reported
	} else if worker, err := p.getOrStartProcess(env.ID(), r.IsTwin()); err != nil {
		r.ReportFailure(cluster.LimitExceeded, "could not be started again: "+err.Error())
	} else {
		r.process = worker
	}
	r.process.resetWatchdog = r.ResetWatchdog
	if first == nil || first.stepped {
		r.reportIfError(r.process.waitForHandshake())
		return &steppedNode{relay: r}
	}
	return &asyncNode{relay: r}
}
