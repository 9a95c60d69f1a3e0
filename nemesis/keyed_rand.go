package nemesis

import (
	"math/bits"
	"math/rand/v2"
	"time"
)

// KeyedRand are the random numbers behind one decision. They depend only on the
// run's seed and the decision's name, never on how many numbers were drawn
// before, and they are the same on every platform. The generator is SplitMix64.
type KeyedRand struct{ state uint64 }

// NewKeyedRand returns the dice for a seed.
func NewKeyedRand(seed uint64) KeyedRand { return KeyedRand{}.Derive(seed) }

// Derive returns independent dice for a part of the name.
func (d KeyedRand) Derive(name uint64) KeyedRand {
	d.state ^= name
	return KeyedRand{d.Uint64()}
}

// Uint64 implements [rand.Source].
func (d *KeyedRand) Uint64() uint64 {
	d.state += 0x9e3779b97f4a7c15
	z := d.state
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Rand returns a generator that draws from a copy of the dice.
func (d KeyedRand) Rand() *rand.Rand { return rand.New(&d) }

// SampleBool returns true with probability p.
func (d *KeyedRand) SampleBool(p float64) bool { return float64(d.Uint64()>>11) < p*(1<<53) }

// SampleDuration returns a duration from 0 to just under limit.
func (d *KeyedRand) SampleDuration(limit time.Duration) time.Duration {
	return scaleDuration(limit, d.Uint64())
}

// scaleDuration returns limit times fraction/2^64.
func scaleDuration(limit time.Duration, fraction uint64) time.Duration {
	high, _ := bits.Mul64(uint64(limit), fraction)
	return time.Duration(high)
}
