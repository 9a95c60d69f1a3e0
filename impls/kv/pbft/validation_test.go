package pbft

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"
	"time"

	"example.com/squall/harness"
	"example.com/squall/node"
	"example.com/squall/topology"
	"example.com/squall/workloads"
)

// A fakeEnv is an Env for one replica of four, which keeps what it broadcasts. The
// tests here show it evidence that random runs seldom or never come up with.
type fakeEnv struct {
	node.Env
	id   node.ID
	sent []node.Message
}

func newFakeEnv(id node.ID) *fakeEnv { return &fakeEnv{id: id} }

func (d *fakeEnv) ID() node.ID                          { return d.id }
func (*fakeEnv) Size() int                              { return 4 }
func (d *fakeEnv) Broadcast(m node.Message)             { d.sent = append(d.sent, m) }
func (*fakeEnv) Send(node.ID, node.Message)             {}
func (*fakeEnv) Expose(string, any)                     {}
func (*fakeEnv) SetTimer(string, time.Duration, func()) {}
func (*fakeEnv) StopTimer(string)                       {}

func (*fakeEnv) Digest(value any) node.Digest {
	return node.Digest(fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", value))))
}

func (d *fakeEnv) Signature(value any) node.Signature {
	return node.Signature(d.id.String()) + node.Signature(d.Digest(value))
}

func (*fakeEnv) Signed(signer node.ID, value any, signature node.Signature) bool {
	return newFakeEnv(signer).Signature(value) == signature
}

func newTestReplica(t *testing.T) (*replica, *fakeEnv) {
	factory, err := correct.configure(harness.Config{Nodes: 4, Options: map[string]string{"batch": "1", "checkpoint": "2"}})
	if err != nil {
		t.Fatal(err)
	}
	d := newFakeEnv(3)
	r := factory(d).(*replica)
	r.Start()
	return r, d
}

func makeCertificate(o Order, primary node.ID, backups ...node.ID) certificate {
	c := certificate{PrePrepare: node.Sign(newFakeEnv(primary), prePrepare{Order: o})}
	for _, id := range backups {
		c.Prepares = append(c.Prepares, node.Sign(newFakeEnv(id), prepare{Order: o}))
	}
	return c
}

func makeProof(n seqNumber, snapshot []byte, signers ...node.ID) (p proof) {
	for _, id := range signers {
		p = append(p, node.Sign(newFakeEnv(id), checkpoint{Seq: n, State: newFakeEnv(id).Digest(snapshot)}))
	}
	return p
}

func makeViewChange(id node.ID, stable proof, prepared ...certificate) viewChange {
	return node.Sign(newFakeEnv(id), viewChange{View: 2, Stable: stable, Prepared: prepared})
}

// makeNewView returns n2's message that starts view 2.
func makeNewView(changes []viewChange, orders ...Order) newView {
	m := newView{View: 2, ViewChanges: changes}
	for _, o := range orders {
		m.PrePrepares = append(m.PrePrepares, makeCertificate(o, 2).PrePrepare)
	}
	return node.Sign(newFakeEnv(2), m)
}

func TestOnlyValidViewChangeCounts(t *testing.T) {
	o, stable := Order{0, 3, "a"}, makeProof(2, nil, 0, 1, 2)
	sound := makeViewChange(0, stable, makeCertificate(o, 0, 1, 2))
	renamed := sound
	renamed.Signer = 1
	r, _ := newTestReplica(t)
	if !r.isValidViewChange(sound) {
		t.Fatal("a sound view change is refused")
	}
	for flaw, m := range map[string]viewChange{
		"in another's name":         renamed,
		"too few prepares":          makeViewChange(0, stable, makeCertificate(o, 0, 1)),
		"one prepare twice":         makeViewChange(0, stable, makeCertificate(o, 0, 1, 1)),
		"the primary's own prepare": makeViewChange(0, stable, makeCertificate(o, 0, 0, 1)),
		"a backup's pre-prepare":    makeViewChange(0, stable, makeCertificate(o, 1, 1, 2)),
		"prepares of another batch": makeViewChange(0, stable, certificate{makeCertificate(o, 0).PrePrepare, makeCertificate(Order{0, 3, "b"}, 0, 1, 2).Prepares}),
		"prepared in the new view":  makeViewChange(0, stable, makeCertificate(Order{2, 3, "a"}, 2, 0, 1)),
		"under the low water mark":  makeViewChange(0, stable, makeCertificate(Order{0, 2, "a"}, 0, 1, 2)),
		"over the high water mark":  makeViewChange(0, stable, makeCertificate(Order{0, 7, "a"}, 0, 1, 2)),
		"too few checkpoints":       makeViewChange(0, makeProof(2, nil, 0, 1)),
		"one checkpoint twice":      makeViewChange(0, makeProof(2, nil, 0, 1, 1)),
		"checkpoints that differ":   makeViewChange(0, append(makeProof(4, nil, 0), stable[1:]...)),
	} {
		if r.isValidViewChange(m) {
			t.Errorf("accepted: %s", flaw)
		}
	}
}

func TestANewViewCarriesWhatWasPreparedLast(t *testing.T) {
	changes := []viewChange{
		makeViewChange(0, nil, makeCertificate(Order{0, 1, "old"}, 0, 1, 2), makeCertificate(Order{0, 4, "a"}, 0, 1, 2)),
		makeViewChange(1, makeProof(2, nil, 0, 1, 2), makeCertificate(Order{1, 4, "b"}, 1, 0, 2)),
		makeViewChange(2, nil, makeCertificate(Order{0, 4, "a"}, 0, 1, 2)),
	}
	gap, latest := Order{2, 3, nullDigest}, Order{2, 4, "b"}
	r, d := newTestReplica(t)
	for flaw, m := range map[string]newView{
		"from the lower view":   makeNewView(changes, gap, Order{2, 4, "a"}),
		"a batch dropped":       makeNewView(changes, gap),
		"too few view changes":  makeNewView(changes[:2], gap, latest),
		"one view change twice": makeNewView([]viewChange{changes[0], changes[1], changes[1]}, gap, latest),
	} {
		r.Receive(2, m)
		if r.view != 0 {
			t.Fatalf("accepted: %s", flaw)
		}
	}
	r.Receive(2, makeNewView(changes, gap, latest))
	// The primary may not use a number again, though this replica has not reached the checkpoint.
	r.Receive(2, proposal{PrePrepare: makeCertificate(Order{2, 1, nullDigest}, 2).PrePrepare})
	if got := listPreparedOrders(d); !slices.Equal(got, []Order{gap, latest}) {
		t.Errorf("it prepared %v", got)
	}
}

func listPreparedOrders(d *fakeEnv) (orders []Order) {
	for _, m := range d.sent {
		if m, ok := m.(prepare); ok {
			orders = append(orders, m.Order)
		}
	}
	return orders
}

func TestOnlyValidProposalIsPrepared(t *testing.T) {
	write := func(signer node.ID, value int) batch {
		return batch{node.Sign(newFakeEnv(signer), request{Seq: 1, F: workloads.Write, Value: value})}
	}
	propose := func(signer node.ID, named, sent batch) proposal {
		return proposal{makeCertificate(Order{0, 1, computeBatchDigest(newFakeEnv(0), named)}, signer).PrePrepare, sent}
	}
	sound, other, altered := write(topology.Client(0), 1), write(topology.Client(0), 2), write(topology.Client(0), 1)
	altered[0].Value++
	r, d := newTestReplica(t)
	for flaw, m := range map[string]proposal{
		"from a backup":          propose(1, sound, sound),
		"another batch's digest": propose(0, sound, other),
		"an altered request":     propose(0, altered, altered),
		"the primary's request":  propose(0, write(0, 1), write(0, 1)),
	} {
		r.Receive(0, m)
		if len(d.sent) > 0 {
			t.Fatalf("accepted: %s", flaw)
		}
	}
	r.Receive(0, propose(0, sound, sound))
	r.Receive(0, propose(0, other, other))
	if got := listPreparedOrders(d); len(got) != 1 || got[0].Digest != computeBatchDigest(d, sound) {
		t.Errorf("it prepared %v", got)
	}
}

func TestOnlyAProvenSnapshotIsInstalled(t *testing.T) {
	source, _ := newTestReplica(t)
	empty, _ := source.machine.Snapshot()
	source.machine.Values[1] = 7
	snapshot, _ := source.machine.Snapshot()
	r, _ := newTestReplica(t)
	r.Receive(0, state{makeProof(2, snapshot, 0, 1, 2), empty})
	r.Receive(0, state{makeProof(2, empty, 0), empty})
	if r.executed != 0 {
		t.Fatal("it installed a false snapshot")
	}
	r.Receive(0, state{makeProof(2, snapshot, 0, 1, 2), snapshot})
	if r.executed != 2 || r.machine.Values[1] != 7 {
		t.Errorf("it has executed %d, and holds %v", r.executed, r.machine.Values)
	}
}

func TestJoiningViewChangeNeedsFPlusOneReplicas(t *testing.T) {
	r, _ := newTestReplica(t)
	r.Receive(0, node.Sign(newFakeEnv(0), viewChange{View: 1 << 40}))
	if r.view != 0 {
		t.Fatalf("one replica took it to view %d", r.view)
	}
	r.Receive(1, makeViewChange(1, nil))
	if r.view != 2 {
		t.Errorf("two replicas took it to view %d", r.view)
	}
}

func TestByzantineReplicaCannotExhaustMemory(t *testing.T) {
	r, _ := newTestReplica(t)
	for n := range 1000 {
		r.Receive(0, commit{Order{viewNumber(n % 3), seqNumber(n), "a"}})
	}
	if window := int(r.getWindowSize()); len(r.log) > window || len(r.early[0]) > 2*window {
		t.Errorf("it keeps %d slots and %d early messages", len(r.log), len(r.early[0]))
	}
}
