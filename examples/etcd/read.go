package etcd

import (
	"fmt"
	"slices"
	"strings"

	"go.etcd.io/raft/v3"

	"example.com/squall/impls/kv"
)

// In ticks: how often a member asks again for a read's index, and when it gives up.
const retryTicks, giveUpTicks = 2, 8

// A read waits for the leader to confirm an index, and then for the machine to reach it.
type read struct {
	kv.Command
	context string // unique in the cluster; a guard adds to its end
	index   uint64
	age     int // in ticks
}

func (m *member) beginRead(c kv.Command) {
	r := &read{Command: c, context: string(m.unique("read"))}
	m.reads = append(m.reads, r)
	m.raft.ReadIndex([]byte(r.context))
}

// unique returns a context that starts with the given one, and that nobody has used.
func (m *member) unique(context string) []byte {
	m.serial++
	return fmt.Appendf(nil, "%s/%v.%d", context, m.ID(), m.serial)
}

func (m *member) retryReads() {
	m.reads = slices.DeleteFunc(m.reads, func(r *read) bool { return r.age >= giveUpTicks })
	for _, r := range m.reads {
		r.age++
		switch {
		case r.index != 0 || r.age%retryTicks != 0:
		case m.guard == unguarded:
			m.raft.ReadIndex([]byte(r.context))
		default:
			m.raft.ReadIndex(m.unique(r.context))
		}
	}
}

func (m *member) answerReads(confirmed []raft.ReadState) {
	for _, state := range confirmed {
		for _, r := range m.reads {
			if r.index == 0 && strings.HasPrefix(string(state.RequestCtx)+"/", r.context+"/") {
				r.index = state.Index
			}
		}
	}
	m.reads = slices.DeleteFunc(m.reads, func(r *read) bool {
		ready := r.index != 0 && r.index <= m.applied
		if ready {
			m.Send(r.Client, m.machine.Read(r.Request))
		}
		return ready
	})
}
