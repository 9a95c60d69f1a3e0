package cluster

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/topology"
)

type (
	ballot struct {
		Round, Value int
		node.Seal
	}
	lookalike ballot
	tally     struct {
		Ballots []ballot
		ByRound map[int]ballot
		Best    *ballot
		node.Seal
	}
)

// forEachSignatureScheme runs a test with the keys of three nodes and a client, as tags and as real signatures.
func forEachSignatureScheme(t *testing.T, test func(t *testing.T, keys func(node.ID) node.Keys)) {
	graph, _ := topology.New(topology.Complete, 3)
	codec, err := NewCodec([]node.Message{ballot{}, tally{}})
	if err != nil {
		t.Fatal(err)
	}
	for name, detail := range map[string]Detail{"tags": {}, "ed25519": {RealSignatures: true}} {
		spec := &Spec{Seed: 1, Graph: graph, Clients: 1, Codec: codec, Detail: detail}
		t.Run(name, func(t *testing.T) {
			test(t, func(id node.ID) node.Keys { return &keyring{spec: spec, self: id} })
		})
	}
}

func TestSignatureBindsSignerTypeAndContents(t *testing.T) {
	forEachSignatureScheme(t, func(t *testing.T, keys func(node.ID) node.Keys) {
		for _, signer := range []node.ID{1, topology.Client(0)} {
			signed := node.Sign(keys(signer), ballot{Round: 1, Value: 2})
			if !node.Verify(keys(2), signed) || signed.Signer != signer || len(signed.Signature) != 64 {
				t.Fatalf("%+v does not verify", signed)
			}
			if node.Verify(keys(2), lookalike(signed)) {
				t.Error("it verifies as another type")
			}
			for change, apply := range map[string]func(*ballot){
				"another value":  func(b *ballot) { b.Value++ },
				"another signer": func(b *ballot) { b.Signer = 0 },
				"no such signer": func(b *ballot) { b.Signer = 3 },
				"no signature":   func(b *ballot) { b.Signature = "" },
				"another's key":  func(b *ballot) { b.Signature = ""; b.Signature = keys(0).Signature(*b) },
			} {
				changed := signed
				apply(&changed)
				if node.Verify(keys(2), changed) {
					t.Errorf("it verifies with %s", change)
				}
			}
		}
	})
}

func TestAHiddenFieldIsNotLeftUnsigned(t *testing.T) {
	forEachSignatureScheme(t, func(t *testing.T, keys func(node.ID) node.Keys) {
		defer func() {
			if o, _ := recover().(contractViolation); !strings.Contains(o.text, "secret") {
				t.Errorf("got %q", o.text)
			}
		}()
		keys(0).Digest(hidden{})
	})
}

func TestByzantineNodeResignsOnlyItsOwnMessages(t *testing.T) {
	const traitor = 1
	forEachSignatureScheme(t, func(t *testing.T, keys func(node.ID) node.Keys) {
		own, others := node.Sign(keys(traitor), ballot{Round: 1}), node.Sign(keys(2), ballot{Round: 1})
		honest := func() tally {
			return node.Sign(keys(traitor), tally{Ballots: []ballot{own, others}, ByRound: map[int]ballot{1: own}, Best: new(own)})
		}
		for _, mode := range []nemesis.Mode{nemesis.Mutate, nemesis.Garbage} {
			plot := nemesis.Plot{Self: traitor, Size: 3, Rand: rand.New(rand.NewPCG(1, 2)), Keys: keys(traitor)}
			liar := new(nemesis.Model).NewByzantineBehavior(&nemesis.InjectedFault{Mode: mode}, plot, nil)
			changed := map[bool]int{} // by whether the part is the traitor's own
			for range 50 {
				lie := liar.Betray(0, honest())[0].(tally)
				if lie.Signer != traitor || !node.Verify(keys(0), lie) || reflect.DeepEqual(lie, honest()) {
					t.Fatalf("%s: %+v is no signed lie", mode, lie)
				}
				parts := lie.Ballots
				if lie.Best != nil {
					parts = append(parts, *lie.Best, lie.ByRound[1])
				}
				for _, part := range parts {
					if part == own || part == others {
						continue
					}
					changed[part.Signer == traitor]++
					if node.Verify(keys(0), part) != (part.Signer == traitor) {
						t.Fatalf("%s: wrong verdict on %+v", mode, part)
					}
				}
			}
			if len(changed) != 2 {
				t.Errorf("%s: changed parts, by whether they are its own: %v", mode, changed)
			}
		}
	})
}

// BenchmarkSignatures gives what SignCost and VerifyCost stand for, and what a tag takes.
func BenchmarkSignatures(b *testing.B) {
	graph, _ := topology.New(topology.Complete, 1)
	codec, _ := NewCodec(nil)
	for name, detail := range map[string]Detail{"tags": {}, "ed25519": {RealSignatures: true}} {
		keys := &keyring{spec: &Spec{Graph: graph, Codec: codec, Detail: detail}}
		signed := node.Sign(keys, ballot{})
		b.Run(name+"/sign", func(b *testing.B) {
			for b.Loop() {
				node.Sign(keys, signed)
			}
		})
		b.Run(name+"/verify", func(b *testing.B) {
			for b.Loop() {
				node.Verify(keys, signed)
			}
		})
	}
}
