package nemesis

import (
	"cmp"
	"encoding"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"example.com/squall/node"
)

// A Mutable message holds an open format, such as JSON, in which it makes a traitor's changes itself.
type Mutable interface {
	// Mutated returns the message with one small change or, if wild, with wild contents.
	Mutated(random *rand.Rand, wild bool) node.Message
}

// mutateMessage makes one small, plausible change to m, whose memory it may reuse.
func mutateMessage(m node.Message, random *rand.Rand) node.Message {
	if own, ok := m.(Mutable); ok {
		return own.Mutated(random, false)
	}
	value := reflect.New(reflect.TypeOf(m)).Elem()
	value.Set(reflect.ValueOf(m))
	if !mutateLeaf(value, random) {
		return flipBit(m, random)
	}
	return value.Interface()
}

// mutateLeaf changes one leaf of v, and reports whether it found one.
func mutateLeaf(v reflect.Value, random *rand.Rand) bool {
	step := int64(1 - 2*random.IntN(2))
	switch {
	case v.Type() == signatureFieldsType:
		return false // a lie is in what is said; the traitor then signs it
	case v.Kind() == reflect.Struct:
		return mutateChild(v, random) // an embedded one has fields to set, even if its type is not exported
	case !v.CanSet():
		return false
	case v.CanInt():
		v.SetInt(v.Int() + step)
	case v.CanUint() && v.Uint() == 0:
		v.SetUint(1)
	case v.CanUint():
		v.SetUint(v.Uint() + uint64(step))
	case v.CanFloat():
		v.SetFloat(v.Float() + float64(step))
	case v.Kind() == reflect.Bool:
		v.SetBool(!v.Bool())
	case v.Kind() == reflect.String:
		v.SetString(v.String() + string(rune('a'+random.IntN(3))))
	default:
		return mutateChild(v, random)
	}
	return true
}

func mutateChild(v reflect.Value, random *rand.Rand) bool {
	anyOf := func(n int, part func(int) reflect.Value) bool {
		return slices.ContainsFunc(random.Perm(n), func(i int) bool { return mutateLeaf(part(i), random) })
	}
	switch v.Kind() {
	case reflect.Struct:
		return anyOf(v.NumField(), v.Field)
	case reflect.Slice, reflect.Array:
		return anyOf(v.Len(), v.Index)
	case reflect.Pointer:
		return !v.IsNil() && mutateLeaf(v.Elem(), random)
	case reflect.Interface:
		return !v.IsNil() && mutateCopy(v.Elem(), random, v.Set)
	case reflect.Map:
		keys := v.MapKeys()
		if len(keys) == 0 {
			return false
		}
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		key := keys[random.IntN(len(keys))]
		return mutateCopy(v.MapIndex(key), random, func(changed reflect.Value) { v.SetMapIndex(key, changed) })
	default:
		return false
	}
}

// mutateCopy serves values that cannot be changed in place.
func mutateCopy(v reflect.Value, random *rand.Rand, store func(reflect.Value)) bool {
	changed := reflect.New(v.Type()).Elem()
	changed.Set(v)
	defer func() { store(changed) }()
	return mutateLeaf(changed, random)
}

// flipBit mutates a message that hides its fields behind its own codec. A
// change that the codec refuses would never reach the algorithm, so m stays.
func flipBit(m node.Message, random *rand.Rand) node.Message {
	marshaler, ok := m.(encoding.BinaryMarshaler)
	changed := reflect.New(reflect.TypeOf(m))
	unmarshaler, ok2 := changed.Interface().(encoding.BinaryUnmarshaler)
	if !ok || !ok2 {
		return m
	}
	data, err := marshaler.MarshalBinary()
	if err != nil || len(data) == 0 {
		return m
	}
	data[random.IntN(len(data))] ^= 1
	if unmarshaler.UnmarshalBinary(data) != nil {
		return m
	}
	return changed.Elem().Interface()
}

// generateGarbage returns a value of the given type with wild contents. A type with its
// own codec may not accept those, so there the honest message is mutated instead.
func (l *mutator) generateGarbage(kind reflect.Type, honest node.Message) node.Message {
	if own, ok := honest.(Mutable); ok {
		return own.Mutated(l.random, true)
	}
	if kind.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) {
		return mutateMessage(honest, l.random)
	}
	value := reflect.New(kind).Elem()
	l.randomizeValue(value, garbageDepth)
	return value.Interface()
}

// garbageDepth is how many lists deep garbage goes.
const garbageDepth = 3

var boundaryIntegers = []int64{0, 1, 2, -1, 1 << 20, math.MaxInt32, math.MaxInt64, math.MinInt64}

func (l *mutator) randomizeValue(v reflect.Value, depth int) {
	wild := boundaryIntegers[l.random.IntN(len(boundaryIntegers))]
	switch {
	case depth < 0:
	case v.Type() == signatureFieldsType && v.CanSet():
		// The message is in the traitor's own name. What it lists may be in any node's.
		seal := node.Seal{Signer: l.keys.ID(), Signature: "forged"}
		if depth < garbageDepth {
			seal.Signer = node.ID(l.random.IntN(l.nodeCount))
		}
		v.Set(reflect.ValueOf(seal))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			l.randomizeValue(field, depth)
		}
	case !v.CanSet():
	case v.CanInt():
		v.SetInt(wild)
	case v.CanUint():
		v.SetUint(uint64(wild))
	case v.CanFloat():
		v.SetFloat(float64(wild))
	case v.Kind() == reflect.Bool:
		v.SetBool(wild > 1)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint(wild))
	case v.Kind() == reflect.Slice:
		length := l.random.IntN(8)
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		fallthrough
	case v.Kind() == reflect.Array:
		for i := range v.Len() {
			l.randomizeValue(v.Index(i), depth-1)
		}
	}
}
