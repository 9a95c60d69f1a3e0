package main

import "time"

// gossip returns a function that has every node learn an item, at least once. Items
// go in batches by way of the first node, and are sent again until acknowledged.
func gossip[Item any](n *Node, learn func(Item) (isNew bool)) (tell func(Item)) {
	isHub, peers := n.ID == n.IDs[0], n.IDs[:1]
	if isHub {
		peers = n.Others()
	}
	var items []Item
	sent, acknowledged := map[string]int{}, map[string]int{}
	tell = func(item Item) {
		if learn(item) {
			items = append(items, item)
		}
	}
	On(n, "gossip", func(m Message, body struct{ Items []Item }) {
		for _, item := range body.Items {
			if isHub {
				tell(item)
			} else {
				learn(item)
			}
		}
		n.Reply(m, Fields{})
	})
	n.Every(50*time.Millisecond, func() {
		for _, peer := range peers {
			from, to := sent[peer], len(items)
			sent[peer] = to
			if from == to {
				continue
			}
			n.Call(peer, Fields{"type": "gossip", "items": items[from:to]}, func(Message) {
				if from <= acknowledged[peer] {
					acknowledged[peer] = max(acknowledged[peer], to)
				}
			})
		}
	})
	n.Every(500*time.Millisecond, func() {
		for _, peer := range peers {
			sent[peer] = acknowledged[peer]
		}
	})
	return tell
}
