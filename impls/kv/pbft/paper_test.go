package pbft

import (
	"testing"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// Section 4.4: a backup accepts a new-view message only if the primary of that view signed it.
func TestNewViewFromBackupIsRejected(t *testing.T) {
	order := Order{0, 1, "a"}
	r, env := newTestReplica(t) // n3; the primary of view 2 is n2
	// The faulty n0 sends its certificate to n2 only, and then sends its own new-view message to n3.
	unsigned := newView{View: 2, ViewChanges: []viewChange{makeViewChange(0, nil), makeViewChange(1, nil), makeViewChange(2, nil)}}
	forged := node.Sign(newFakeEnv(0), unsigned)
	forged.Signer = 2
	for name, m := range map[string]newView{"unsigned": unsigned, "signed by n0": node.Sign(newFakeEnv(0), unsigned), "forged": forged} {
		r.Receive(0, m)
		if r.view == 2 && !r.isChangingView {
			t.Fatalf("n3 entered view 2 on a new-view message that is %s", name)
		}
	}
	r.Receive(2, makeNewView([]viewChange{makeViewChange(0, nil, makeCertificate(order, 0, 1, 3)), makeViewChange(1, nil), makeViewChange(2, nil)}, Order{2, 1, "a"}))
	if orders := listPreparedOrders(env); len(orders) != 1 {
		t.Errorf("after the primary's new-view message n3 prepared %v, expected sequence number 1", orders)
	}
}

// Section 4.3: a replica logs checkpoint messages until 2f+1 match.
func TestCheckpointQuorumSurvivesLaterCheckpoint(t *testing.T) {
	r, _ := newTestReplica(t)
	for _, m := range []struct {
		sender   node.ID
		sequence seqNumber
	}{{0, 2}, {0, 4}, {1, 2}, {2, 2}} {
		r.Receive(m.sender, makeProof(m.sequence, nil, m.sender)[0])
	}
	if got := r.latestKnownStable.getSeq(); got != 2 {
		t.Errorf("stable checkpoint = %d after 3 matching messages for sequence number 2, expected 2", got)
	}
}

func TestCheckpointLogIsBounded(t *testing.T) {
	r, _ := newTestReplica(t)
	r.Receive(0, makeProof(2, nil, 0)[0])
	for n := range seqNumber(1000) {
		r.Receive(0, makeProof(n, []byte("other"), 0)[0])
	}
	if count := len(r.checkpoints[0]); count > int(r.getWindowSize())+maxCheckpointsAboveWindow {
		t.Errorf("%d checkpoint messages of n0 are logged", count)
	}
	r.Receive(1, makeProof(2, nil, 1)[0])
	r.Receive(2, makeProof(2, nil, 2)[0])
	if got := r.latestKnownStable.getSeq(); got != 2 {
		t.Errorf("stable checkpoint = %d, expected 2", got)
	}
}

// Sections 4.2 to 4.4: quorums consist of replicas.
func TestClientSignaturesDoNotCountTowardsQuorums(t *testing.T) {
	r, _ := newTestReplica(t)
	client := topology.Client(0)
	for name, m := range map[string]viewChange{
		"view change": makeViewChange(client, nil),
		"checkpoint":  makeViewChange(0, makeProof(2, nil, 0, 1, client)),
		"prepare":     makeViewChange(0, nil, makeCertificate(Order{0, 1, "a"}, 0, 1, client)),
	} {
		if r.isValidViewChange(m) {
			t.Errorf("a client's %s was accepted", name)
		}
	}
}
