package raft

import (
	"encoding/binary"
	"math"

	"go.etcd.io/raft/v3"
	pb "go.etcd.io/raft/v3/raftpb"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// A log is Raft's storage: in memory for reading, and on disk for after a crash.
//
// Each save is one record. After a snapshot the next record is a checkpoint,
// which holds everything and has the next generation. It starts the spare of two
// files, if that is known to be empty; the first file stands until it is synced.
type log struct {
	*raft.MemoryStorage
	rules   rules
	members *pb.ConfState
	state   *pb.HardState

	file, spare   node.File
	spareIsEmpty  bool // durably so
	generation    uint64
	snapshotIndex uint64
	outdated      bool // the file lacks the latest snapshot
	body, record  []byte
}

// openLog reads the disk. The log can be saved to once it has called ready, which gets any error.
func openLog(env node.Env, rules rules, ready func(error)) (*log, error) {
	l := &log{MemoryStorage: raft.NewMemoryStorage(), rules: rules, members: new(pb.ConfState), file: env.Open("log-0"), spare: env.Open("log-1")}
	for _, id := range topology.Nodes(env.Size()) {
		l.members.Voters = append(l.members.Voters, toRaftID(id))
	}
	l.loadCheckpoint(new(recordReader))
	var records [][]byte
	var length int
	for _, file := range []node.File{l.file, l.spare} {
		content := make([]byte, file.Size())
		must(file.ReadAt(content, 0))
		found, whole, err := readRecords(content, rules.isIntact)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && (len(records) == 0 || new(recordReader(found[0])).readUvarint() > new(recordReader(records[0])).readUvarint()) {
			records, length = found, whole
			if file == l.spare {
				l.file, l.spare = l.spare, l.file
			}
		}
	}
	for _, record := range records {
		l.loadRecord(record)
	}
	l.outdated = l.generation == 0
	// What is cut off must be gone for good before anything is written in its place.
	l.truncateDurably(l.file, int64(length), ready, func() {
		l.truncateDurably(l.spare, 0, ready, func() { l.spareIsEmpty = true; ready(nil) })
	})
	return l, nil
}

// truncateDurably makes the file durably that long, and calls either failed or done.
func (l *log) truncateDurably(file node.File, length int64, failed func(error), done func()) {
	if file.Size() == length {
		done()
		return
	}
	panicOnError(file.Truncate(length))
	l.rules.sync(file, func(err error) {
		if err != nil {
			failed(err)
		} else {
			done()
		}
	})
}

func (l *log) loadRecord(r recordReader) {
	if generation := r.readUvarint(); generation > 0 {
		l.generation = generation
		l.loadCheckpoint(&r)
	}
	l.state = &pb.HardState{Term: new(r.readUvarint()), Vote: new(r.readUvarint()), Commit: new(max(r.readUvarint(), l.snapshotIndex))}
	panicOnError(l.SetHardState(l.state))
	var entries []*pb.Entry
	for len(r) > 0 {
		entries = append(entries, &pb.Entry{Term: new(r.readUvarint()), Index: new(r.readUvarint()), Data: r.readBytes()})
	}
	panicOnError(l.Append(entries))
}

// loadCheckpoint replaces the log by a snapshot. With nothing to read, that is an empty one that knows the members.
func (l *log) loadCheckpoint(r *recordReader) {
	l.MemoryStorage, l.snapshotIndex = raft.NewMemoryStorage(), r.readUvarint()
	metadata := &pb.SnapshotMetadata{Index: new(l.snapshotIndex), Term: new(r.readUvarint()), ConfState: l.members}
	panicOnError(l.ApplySnapshot(&pb.Snapshot{Metadata: metadata, Data: r.readBytes()}))
}

// storeReady takes what is ready into memory, and reports whether it must be saved before it is acted on.
func (l *log) storeReady(ready *raft.Ready) bool {
	received := !raft.IsEmptySnap(ready.Snapshot)
	if received {
		panicOnError(l.ApplySnapshot(ready.Snapshot))
		l.snapshotIndex, l.outdated = ready.Snapshot.GetMetadata().GetIndex(), true
	}
	if ready.HardState != nil {
		l.state = ready.HardState
	}
	panicOnError(l.Append(ready.Entries))
	return ready.MustSync || received // a commit index alone can be learnt again
}

// saveEntries makes the state and the new entries durable. After an error, which it
// may report later too, nothing more may be saved: the disk no longer holds what memory does.
func (l *log) saveEntries(entries []*pb.Entry, done func(error)) {
	l.body = l.body[:0]
	turned := l.outdated && l.spareIsEmpty
	if turned {
		l.file, l.spare, l.spareIsEmpty = l.spare, l.file, false
	}
	if l.outdated {
		entries = l.appendCheckpoint()
	} else {
		l.appendUvarints(0)
	}
	l.appendUvarints(l.state.GetTerm(), l.rules.getPersistedVote(l.state), l.state.GetCommit())
	for _, e := range entries {
		l.appendUvarints(e.GetTerm(), e.GetIndex(), uint64(len(e.GetData())))
		l.body = append(l.body, e.GetData()...)
	}
	l.record = appendRecord(l.record[:0], l.body)
	if _, err := l.file.WriteAt(l.record, l.file.Size()); err != nil {
		done(err)
		return
	}
	if !turned {
		l.rules.sync(l.file, done)
		return
	}
	l.rules.sync(l.file, func(err error) {
		if err == nil {
			l.truncateDurably(l.spare, 0, done, func() { l.spareIsEmpty = true })
		}
		done(err)
	})
}

// appendCheckpoint returns the entries that must follow its snapshot.
func (l *log) appendCheckpoint() []*pb.Entry {
	l.generation, l.outdated = l.generation+1, false
	snapshot := must(l.Snapshot())
	l.appendUvarints(l.generation, l.snapshotIndex, snapshot.GetMetadata().GetTerm(), uint64(len(snapshot.GetData())))
	l.body = append(l.body, snapshot.GetData()...)
	if last := must(l.LastIndex()); last > l.snapshotIndex {
		return must(l.Entries(l.snapshotIndex+1, last+1, math.MaxUint64))
	}
	return nil
}

// compactTo replaces the entries up to index by a snapshot. It reaches the disk with the next save.
func (l *log) compactTo(index uint64, snapshot []byte) {
	must(l.CreateSnapshot(index, l.members, snapshot))
	// Entries since the snapshot before stay in memory, so a follower just behind needs no snapshot.
	if l.snapshotIndex >= must(l.FirstIndex()) {
		panicOnError(l.Compact(l.snapshotIndex))
	}
	l.snapshotIndex, l.outdated = index, true
}

func (l *log) appendUvarints(numbers ...uint64) {
	for _, n := range numbers {
		l.body = binary.AppendUvarint(l.body, n)
	}
}

// A recordReader takes apart what put wrote. At the end it reads zeros.
type recordReader []byte

func (r *recordReader) readUvarint() uint64 {
	n, size := binary.Uvarint(*r)
	if size == 0 {
		size = len(*r)
	}
	*r = (*r)[size:]
	return n
}

func (r *recordReader) readBytes() []byte {
	size := r.readUvarint()
	data := (*r)[:size:size]
	*r = (*r)[size:]
	return data
}
