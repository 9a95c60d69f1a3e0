package cluster

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"reflect"
	"time"

	"example.com/squall/node"
)

// What signatures cost a simulated node: about what Ed25519 takes on one core of a server.
const (
	SignCost   = 20 * time.Microsecond
	VerifyCost = 50 * time.Microsecond
)

// A keyring is a host's [node.Keys]. Keys derive from the run's seed and Ed25519
// is deterministic, so the simulator can repeat a real run's signatures byte for byte.
// They keep nodes from speaking for each other, and are no secret from whoever has the seed.
type keyring struct {
	spec            *Spec
	self            node.ID
	privateKeys     map[node.ID]ed25519.PrivateKey
	validatedTypes  map[reflect.Type]bool // the types that are known to have no hidden field
	encoded         bytes.Buffer
	accumulatedCost time.Duration
}

func (p *layerEnv) Signature(value any) node.Signature { return p.host.keys.Signature(value) }
func (p *layerEnv) Digest(value any) node.Digest       { return p.host.keys.Digest(value) }

func (p *layerEnv) Signed(signer node.ID, value any, signature node.Signature) bool {
	return p.host.keys.Signed(signer, value, signature)
}

// TakeSigningCost returns the modelled cost of the signatures made and verified since the last call.
func (h *Host) TakeSigningCost() (cost time.Duration) {
	cost, h.keys.accumulatedCost = h.keys.accumulatedCost, 0
	return cost
}

func (k *keyring) ID() node.ID { return k.self }

func (k *keyring) Digest(value any) node.Digest {
	hash := k.hashValue(value)
	return node.Digest(hash[:])
}

func (k *keyring) Signature(value any) node.Signature {
	k.accumulatedCost += SignCost
	hash := k.hashValue(value)
	if k.spec.Detail.RealSignatures {
		return node.Signature(ed25519.Sign(k.getPrivateKey(k.self), hash[:]))
	}
	tag := k.computeTag(k.self, hash)
	return node.Signature(tag[:])
}

func (k *keyring) Signed(signer node.ID, value any, signature node.Signature) bool {
	if int(signer) >= k.spec.NodeCount() || int(signer) < -k.spec.Clients {
		return false
	}
	k.accumulatedCost += VerifyCost
	hash := k.hashValue(value)
	if k.spec.Detail.RealSignatures {
		return ed25519.Verify(k.getPrivateKey(signer).Public().(ed25519.PublicKey), hash[:], []byte(signature))
	}
	tag := k.computeTag(signer, hash)
	return string(signature) == string(tag[:])
}

// hashValue covers the type too, or a vote in one phase could pass for the same vote in another.
func (k *keyring) hashValue(value any) [sha256.Size]byte {
	if err := k.encodeValue(value); err != nil {
		panic(newContractViolation("signed, verified or digested a %v: %v", reflect.TypeOf(value), err))
	}
	return sha256.Sum256(k.encoded.Bytes())
}

func (k *keyring) encodeValue(value any) error {
	t := reflect.TypeOf(value)
	if t == nil {
		return errors.New("it has no type")
	}
	if k.validatedTypes == nil {
		k.validatedTypes = map[reflect.Type]bool{}
	}
	if !k.validatedTypes[t] {
		if err := checkFields(t, k.validatedTypes); err != nil {
			return err
		}
	}
	k.encoded.Reset()
	k.encoded.WriteString(t.String())
	k.encoded.WriteByte(0)
	return k.spec.Codec.encoder.MarshalToBuffer(value, &k.encoded)
}

// computeTag is a keyed hash, padded so that messages are as long as with real signatures.
func (k *keyring) computeTag(signer node.ID, hash [sha256.Size]byte) (tag [ed25519.SignatureSize]byte) {
	secret := k.deriveSecret(signer)
	sum := sha256.Sum256(append(secret[:16], hash[:]...))
	copy(tag[:], sum[:])
	return tag
}

func (k *keyring) getPrivateKey(owner node.ID) ed25519.PrivateKey {
	if k.privateKeys == nil {
		k.privateKeys = map[node.ID]ed25519.PrivateKey{}
	}
	if k.privateKeys[owner] == nil {
		secret := k.deriveSecret(owner)
		k.privateKeys[owner] = ed25519.NewKeyFromSeed(secret[:ed25519.SeedSize])
	}
	return k.privateKeys[owner]
}

// deriveSecret has room for tag to append a hash without allocating.
func (k *keyring) deriveSecret(owner node.ID) (secret [16 + sha256.Size]byte) {
	binary.BigEndian.PutUint64(secret[:], k.spec.Seed)
	binary.BigEndian.PutUint64(secret[8:], uint64(owner))
	return secret
}
