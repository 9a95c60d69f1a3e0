package queueing

import (
	"math"
	"math/bits"
	"sync"
)

// Random gives the same numbers for a seed on every processor. The standard
// logarithm and exponential do not, so it has its own. Here and in every Draw,
// float64(a*b) keeps the compiler from fusing a product with the sum that follows.
type Random struct {
	state  uint64
	layers *ziggurat
}

// NewRandom returns the generator for a seed.
func NewRandom(seed uint64) *Random {
	_, start := nextWyrand(seed) // seeds that are close together should not start close together
	return &Random{start, getZiggurat()}
}

// nextWyrand is the wyrand generator, which takes one multiplication where the standard ones take five.
func nextWyrand(state uint64) (after, random uint64) {
	state += 0xa0761d6478bd642f
	high, low := bits.Mul64(state, state^0xe7037ed1a0b428db)
	return state, high ^ low
}

// toUnitInterval turns the high bits into a number above 0 and below 1.
func toUnitInterval(random uint64) float64 {
	return float64((float64(int64(random>>12)) + 0.5) / (1 << 52))
}

// Uniform returns a number above 0 and below 1.
func (r *Random) Uniform() float64 {
	var random uint64
	r.state, random = nextWyrand(r.state)
	return toUnitInterval(random)
}

// Int64N returns a whole number from 0 to n-1.
func (r *Random) Int64N(n int64) int64 { return min(int64(r.Uniform()*float64(n)), n-1) }

// A ziggurat covers the exponential density with 256 rectangles of one area, after Marsaglia
// and Tsang. It holds their widths from the base upward, and the density at each width.
type ziggurat struct{ width, height [257]float64 }

// zigguratEdge is where the tail starts, for which the last rectangle just reaches the top.
const zigguratEdge = 7.69711747013104972

var getZiggurat = sync.OnceValue(func() *ziggurat {
	z := &ziggurat{width: [257]float64{zigguratEdge + 1, zigguratEdge}}
	z.height[1], z.height[256] = Exp(-zigguratEdge), 1
	for i := 2; i < 256; i++ {
		z.height[i] = z.height[i-1] + z.width[0]*z.height[1]/z.width[i-1]
		z.width[i] = -log(z.height[i])
	}
	return z
})

func (r *Random) sampleExponential() float64 {
	var one [1]float64
	r.fillExponentials(one[:], 1)
	return one[0]
}

// fillExponentials picks a point in a rectangle for each time. Nearly all lie under the one above, and so under the curve.
func (r *Random) fillExponentials(times []float64, mean float64) {
	z, state, random := r.layers, r.state, uint64(0)
	for i := range times {
		state, random = nextWyrand(state)
		layer := int(uint8(random))
		x := float64(toUnitInterval(random) * z.width[layer])
		if x >= z.width[layer+1] {
			r.state = state
			x = r.sampleZigguratEdge(layer, x)
			state = r.state
		}
		times[i] = float64(mean * x)
	}
	r.state = state
}

func (r *Random) sampleZigguratEdge(layer int, x float64) float64 {
	switch low, high := r.layers.height[layer], r.layers.height[layer+1]; {
	case layer == 0:
		return zigguratEdge + r.sampleExponential()
	case log(low+float64(r.Uniform()*(high-low))) < -x:
		return x
	default:
		return r.sampleExponential()
	}
}

// sampleNormal is Marsaglia's polar method.
func (r *Random) sampleNormal() float64 {
	for {
		x, y := float64(2*r.Uniform())-1, float64(2*r.Uniform())-1
		if s := float64(x*x) + float64(y*y); s < 1 {
			return float64(x * math.Sqrt(-2*log(s)/s))
		}
	}
}

// log is good to ten digits for a positive x. It takes out the power of two
// that leaves a number near 1, and sums the series of the inverse hyperbolic tangent.
func log(x float64) float64 {
	const rootOfHalf = 0x3fe6a09e667f3bcd
	bits := int64(math.Float64bits(x))
	power := (bits - rootOfHalf) >> 52
	near := math.Float64frombits(uint64(bits - power<<52))
	s := (near - 1) / (near + 1)
	s2 := float64(s * s)
	s4 := float64(s2 * s2)
	high := 2.0/5 + float64(s2*(2.0/7)) + float64(s4*(2.0/9+float64(s2*(2.0/11))))
	return float64(float64(power)*math.Ln2) + float64(s*(2+float64(s2*(2.0/3))+float64(s4*high)))
}

// Exp is e to the x, good to ten digits and the same on every processor.
func Exp(x float64) float64 {
	power := math.Round(x / math.Ln2)
	rest, sum := x-float64(power*math.Ln2), 0.0
	for _, term := range [...]float64{1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1} {
		sum = float64(sum*rest) + term
	}
	return math.Ldexp(sum, int(power))
}
