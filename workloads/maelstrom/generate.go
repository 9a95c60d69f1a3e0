package maelstrom

import (
	"math/bits"
	"math/rand/v2"
	"strings"
	"time"

	"example.com/squall/node"
	"example.com/squall/workloads"
)

// A generator chooses F and the arguments of a run's operations.
type generator struct {
	next func(client int) workloads.Operation
	// finals, if set, returns what each node is asked once it has had time to recover.
	finals func() []workloads.Operation
}

// finalPrefix starts the names of the operations of the final phase.
const finalPrefix = "final-"

func isFinal(f string) bool { return strings.HasPrefix(f, finalPrefix) }

// generateOperations spaces operations evenly at random. As in Maelstrom, each client keeps to one node.
func (t *Test) generateOperations(load workloads.Load, random *rand.Rand) (ops []workloads.Operation) {
	if t.options.NoRequests {
		return nil
	}
	g := t.kind.newGenerator(&keyPool{Rand: random, size: t.options.KeyCount, writesPerKey: t.options.MaxWritesPerKey}, &t.options)
	widestGap := int64(2*float64(time.Second)/load.Rate) + 1
	for at := time.Duration(0); at < load.Heal; at += time.Duration(random.Int64N(widestGap)) {
		client := random.IntN(load.Clients)
		op := g.next(client)
		op.Client, op.Node, op.At = client, node.ID(client%load.Nodes), at
		ops = append(ops, op)
	}
	if g.finals == nil {
		return ops
	}
	for _, op := range g.finals() {
		for i := range load.Nodes {
			op.Client, op.Node, op.At = i%load.Clients, node.ID(i), load.Heal
			ops = append(ops, op)
		}
	}
	return ops
}

// A keyPool holds the keys in use. One that has had its share of writes makes way for a new one.
type keyPool struct {
	*rand.Rand
	size, writesPerKey int
	slots              map[int]*poolKey
	keyCount           int // keys so far, which are numbered from 0
}

type poolKey struct{ name, writeCount int }

// pickKey favours a few keys, so that operations meet however many there are.
func (p *keyPool) pickKey() *poolKey {
	slot := p.IntN(p.size)
	if p.IntN(2) == 0 {
		slot = bits.TrailingZeros64(p.Uint64()) % p.size
	}
	if p.slots == nil {
		p.slots = map[int]*poolKey{}
	}
	if p.slots[slot] == nil {
		p.slots[slot] = &poolKey{name: p.keyCount}
		p.keyCount++
	}
	return p.slots[slot]
}

// pickReadKey returns a key in use or, now and then, any that has been: only that shows what a crash has erased.
func (p *keyPool) pickReadKey() int {
	if key := p.pickKey().name; p.IntN(8) > 0 {
		return key
	}
	return p.IntN(p.keyCount)
}

// nextWrite returns a key, and a value that it has never had: 1, 2 and so on.
func (p *keyPool) nextWrite() (key, value int) {
	k := p.pickKey()
	if k.writeCount == p.writesPerKey {
		*k = poolKey{name: p.keyCount}
		p.keyCount++
	}
	k.writeCount++
	return k.name, k.writeCount
}
