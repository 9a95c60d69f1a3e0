package program

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"example.com/squall/cluster"
	"example.com/squall/topology"
	"example.com/squall/trace"
)

// A supervisor looks after one node through all its incarnations.
type supervisor struct {
	run          *run
	id           topology.ID
	launch       LaunchSpec
	logStart     int64                    // where the running incarnation's output begins
	stopLogWatch func() []cluster.LogLine // ends the watch on its log
	paused       bool
	usage        cluster.Usage
	// changed is closed when all changes so far are made. They are made in the background, so a slow start delays no other fault.
	changed chan struct{}

	// mutex is held through a start or a kill, or the node's calls meanwhile would pass for a client's.
	mutex   sync.Mutex
	process Process // nil while down
}

func newSupervisor(r *run, index int) (*supervisor, error) {
	k := &supervisor{run: r, id: topology.ID(index), changed: make(chan struct{})}
	close(k.changed)
	k.launch = LaunchSpec{Nodes: r.members, Index: index, Servers: r.servers[index], Log: filepath.Join(r.dir, logDirectory, k.id.String()+".log")}
	if getGoCode(r.spec).Main != nil {
		k.launch.EncodedScenario = r.spec.EncodedScenario
	}
	k.stopLogWatch = watchLog(k.launch.Log, k.id, r.now)
	dir := k.launch.Member().Dir
	err := errors.Join(os.MkdirAll(dir, 0o777), os.MkdirAll(filepath.Dir(k.launch.Log), 0o777))
	for _, server := range k.launch.Servers {
		for name, text := range server.Files {
			path := filepath.Join(dir, name)
			err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text+"\n"), 0o666))
		}
	}
	return k, err
}

func (k *supervisor) getProcess() Process {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.process
}

func (k *supervisor) start() error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	start := getFileSize(k.launch.Log)
	k.logStart = start
	p, err := k.run.launcher.Start(&k.launch, func(v trace.Var) { k.run.recordVariable(k.id, v) })
	if err != nil {
		return fmt.Errorf("%v cannot be started: %w", k.id, err)
	}
	k.process = p
	go func() {
		if how := p.Wait(); k.getProcess() == p {
			k.run.stop(&nodeExitError{k.id, "stopped by itself: " + how + formatTail(k.launch.Log, start)})
		}
	}()
	return nil
}

func (k *supervisor) formatLogTail() string { return formatTail(k.launch.Log, k.logStart) }

// A nodeExitError is the end of a node that nobody killed.
type nodeExitError struct {
	node topology.ID
	text string
}

func (d *nodeExitError) Error() string { return d.node.String() + " " + d.text }

func (k *supervisor) kill() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.process != nil {
		used := k.process.Kill()
		k.process = nil
		k.usage.CPU, k.usage.PeakMemory, k.paused = k.usage.CPU+used.CPU, max(k.usage.PeakMemory, used.PeakMemory), false
	}
}

// queueStateChange has the node brought to a state, after the changes before. The strikes are those that then take effect.
func (k *supervisor) queueStateChange(state cluster.NodeState, strikes []int) {
	before, done := k.changed, make(chan struct{})
	k.changed = done
	go func() {
		defer close(done)
		<-before
		if err := k.applyState(state); err != nil {
			k.run.stop(err)
		}
		k.run.updateRecord(func(record *cluster.Record) { record.EffectiveFaults = append(record.EffectiveFaults, strikes...) })
	}()
}

func (k *supervisor) applyState(state cluster.NodeState) error {
	r := k.run
	if state == cluster.Down {
		k.kill()
		r.updateRecord(func(record *cluster.Record) { record.AppendCrash(k.id, r.now(), cluster.NoEffect, cluster.Detail{}) })
		return nil
	}
	if k.getProcess() == nil {
		k.launch.Incarnation++
		r.updateRecord(func(record *cluster.Record) { record.AppendRestart(k.id, r.now()) })
		if err := k.start(); err != nil {
			return err
		}
	}
	was := k.paused
	k.paused = state == cluster.Paused
	if k.paused {
		return k.getProcess().Pause()
	} else if was {
		return k.getProcess().Resume()
	}
	return nil
}
