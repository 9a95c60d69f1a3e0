// Package impls is the catalogue. Each algorithm lives in a package below it,
// and describes itself to the harness the way a user's algorithm does.
package impls

import (
	"slices"

	"example.com/squall/harness"
	"example.com/squall/impls/agree/eig"
	"example.com/squall/impls/agree/multicomplex"
	"example.com/squall/impls/balance"
	"example.com/squall/impls/detect/gcp"
	"example.com/squall/impls/detect/lrdag"
	"example.com/squall/impls/detect/scp"
	"example.com/squall/impls/detect/sum2"
	"example.com/squall/impls/detect/wcp"
	"example.com/squall/impls/disco"
	"example.com/squall/impls/election/hirschbergsinclair"
	"example.com/squall/impls/election/itairodeh"
	"example.com/squall/impls/election/lea"
	"example.com/squall/impls/election/les"
	"example.com/squall/impls/global/hierarchy"
	"example.com/squall/impls/global/phases"
	"example.com/squall/impls/kv/lamportorder"
	"example.com/squall/impls/kv/pbft"
	"example.com/squall/impls/kv/primarybackup"
	"example.com/squall/impls/kv/raft"
	"example.com/squall/impls/kv/sequencer"
	"example.com/squall/impls/kv/shareddisk"
	"example.com/squall/impls/mutex/central"
	"example.com/squall/impls/mutex/lamport"
	"example.com/squall/impls/mutex/ricartagrawala"
	"example.com/squall/impls/order/causal"
	"example.com/squall/impls/order/fifo"
	"example.com/squall/impls/order/synchronous"
	"example.com/squall/impls/snapshot/chandylamport"
	"example.com/squall/impls/snapshot/mattern"
)

// All returns every algorithm, each followed by its flawed variants.
func All() []harness.Algorithm {
	return slices.Concat(
		listWithFlaws(lea.Algorithm(), lea.Flaws()),
		listWithFlaws(les.Algorithm(), les.Flaws()),
		listWithFlaws(hirschbergsinclair.Algorithm(), nil),
		listWithFlaws(itairodeh.Algorithm(), itairodeh.Flaws()),

		listWithFlaws(phases.Algorithm(), phases.Flaws()),
		listWithFlaws(hierarchy.RevolvingTree(), nil),
		listWithFlaws(hierarchy.StaticTree(), nil),
		listWithFlaws(hierarchy.Tournament(), nil),

		listWithFlaws(fifo.Algorithm(), fifo.Flaws()),
		listWithFlaws(causal.Algorithm(), causal.Flaws()),
		listWithFlaws(synchronous.Algorithm(), synchronous.Flaws()),
		listWithFlaws(lamport.Algorithm(), lamport.Flaws()),
		listWithFlaws(ricartagrawala.Algorithm(), ricartagrawala.Flaws()),
		listWithFlaws(central.Algorithm(), central.Flaws()),
		listWithFlaws(chandylamport.Algorithm(), chandylamport.Flaws()),
		listWithFlaws(mattern.Algorithm(), nil),

		listWithFlaws(wcp.Vector(), nil),
		listWithFlaws(wcp.Direct(), wcp.DirectFlaws()),
		listWithFlaws(wcp.Token(), nil),
		listWithFlaws(gcp.Central(), gcp.CentralFlaws()),
		listWithFlaws(gcp.Token(), gcp.TokenFlaws()),
		listWithFlaws(sum2.Central(), nil),
		listWithFlaws(sum2.Peer(), nil),
		listWithFlaws(scp.Algorithm(), nil),
		listWithFlaws(lrdag.Algorithm(), nil),

		listWithFlaws(primarybackup.Algorithm(), primarybackup.Flaws()),
		listWithFlaws(shareddisk.Algorithm(), shareddisk.Flaws()),
		listWithFlaws(sequencer.Algorithm(), sequencer.Flaws()),
		listWithFlaws(lamportorder.Algorithm(), lamportorder.Flaws()),
		listWithFlaws(raft.Algorithm(), raft.Flaws()),
		listWithFlaws(pbft.Algorithm(), pbft.Flaws()),

		listWithFlaws(eig.Algorithm(), eig.Flaws()),
		listWithFlaws(multicomplex.Single(), multicomplex.SingleFlaws()),
		listWithFlaws(multicomplex.Algorithm(), multicomplex.Flaws()),

		listWithFlaws(disco.Membership(), disco.MembershipFlaws()),
		listWithFlaws(disco.Sort(), disco.SortFlaws()),
		listWithFlaws(balance.Registry(), balance.RegistryFlaws()),
		listWithFlaws(balance.Broadcast(), nil),
	)
}

func listWithFlaws(correct harness.Algorithm, flaws []harness.Algorithm) []harness.Algorithm {
	return append([]harness.Algorithm{correct}, flaws...)
}
