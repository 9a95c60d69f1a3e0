package shareddisk

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"

	"example.com/squall/impls/kv"
	"example.com/squall/node"
)

// checkpointInterval is how many commands follow a checkpoint at most.
const checkpointInterval = 256

// A log is a file of JSON values: a checkpoint of the machine, and the commands since.
type log struct {
	env          node.Env
	file         node.File
	sync         func(node.File, func(error))
	commandCount int

	syncing         bool
	pendingCallback func() // reports the latest write that no sync covers yet
}

func openLog(env node.Env, sync func(node.File, func(error))) *log {
	return &log{env: env, file: openLogFile(env, env.ID()), sync: sync}
}

// Each node's log has a name of its own. Otherwise the disk of a successor that
// crashed half way through taking over would replace a newer log with an older one.
func openLogFile(env node.Env, owner node.ID) node.File { return env.Open("log-" + owner.String()) }

// recoverMachine returns the state that the newest log on this node's disk describes, as far as it can be read.
func (l *log) recoverMachine() *kv.Machine {
	newest := l.file
	for owner := l.env.ID() - 1; owner >= 0 && newest.Size() == 0; owner-- {
		newest = openLogFile(l.env, owner)
	}
	machine, values := kv.NewMachine(), jsontext.NewDecoder(io.NewSectionReader(newest, 0, newest.Size()))
	for err := json.UnmarshalDecode(values, machine); err == nil; {
		var c kv.Command
		if err = json.UnmarshalDecode(values, &c); err == nil {
			machine.Apply(c)
		}
	}
	return machine
}

// buildCheckpointWrite returns the write that replaces the whole log.
func (l *log) buildCheckpointWrite(machine *kv.Machine) write {
	l.commandCount = 0
	return write{Data: encodeJSON(machine)}
}

// buildCommandWrite returns the write that logs a command which the machine has applied.
func (l *log) buildCommandWrite(c kv.Command, machine *kv.Machine) write {
	l.commandCount++
	if l.commandCount > checkpointInterval {
		return l.buildCheckpointWrite(machine)
	}
	return write{Offset: l.file.Size(), Data: encodeJSON(c)}
}

func encodeJSON[T *kv.Machine | kv.Command](value T) []byte {
	data, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		panic(err) // both hold only numbers and strings
	}
	return data
}

// applyWrite calls durable once the write is. Writes that come during a sync share the next, and only the last is reported.
func (l *log) applyWrite(w write, durable func(number int)) {
	var cut error
	if w.Offset < l.file.Size() {
		cut = l.file.Truncate(w.Offset)
	}
	_, err := l.file.WriteAt(w.Data, w.Offset)
	l.pendingCallback = func() { durable(w.Number) }
	if l.checkOrHalt(errors.Join(cut, err)) && !l.syncing {
		l.flush()
	}
}

func (l *log) flush() {
	report := l.pendingCallback
	l.syncing, l.pendingCallback = true, nil
	l.sync(l.file, func(err error) {
		if !l.checkOrHalt(err) {
			return
		}
		report()
		l.syncing = false
		if l.pendingCallback != nil {
			l.flush()
		}
	})
}

// checkOrHalt stops the node if its disk has failed, as nothing that it said afterwards would be safe.
func (l *log) checkOrHalt(err error) bool {
	if err != nil {
		l.env.Logf("stopping: %v", err)
		l.env.Halt()
	}
	return err == nil
}
