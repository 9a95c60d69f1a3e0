package nemesis

import (
	"reflect"

	"example.com/squall/node"
)

var signatureFieldsType = reflect.TypeFor[node.Seal]()

// Reseal signs anew each part of m that bears the seal of the keys' owner, as a
// traitor does after changing a message. What others signed keeps their
// signatures, and so no longer verifies if it was changed. It reuses m's memory.
func Reseal(keys node.Keys, m node.Message) node.Message {
	return resignCopy(keys, reflect.ValueOf(m)).Interface()
}

func resignCopy(keys node.Keys, v reflect.Value) reflect.Value {
	settable := reflect.New(v.Type()).Elem()
	settable.Set(v)
	resignValue(keys, settable)
	return settable
}

// resignValue works from the inside out, since a seal covers the seals within it.
func resignValue(keys node.Keys, v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		resignStruct(keys, v)
	case !v.CanSet():
	case kind == reflect.Slice, kind == reflect.Array:
		for i := range v.Len() {
			resignValue(keys, v.Index(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		resignValue(keys, v.Elem())
	case kind == reflect.Interface && !v.IsNil():
		v.Set(resignCopy(keys, v.Elem()))
	case kind == reflect.Map:
		for _, key := range v.MapKeys() {
			v.SetMapIndex(key, resignCopy(keys, v.MapIndex(key)))
		}
	}
}

func resignStruct(keys node.Keys, v reflect.Value) {
	var seal *node.Seal
	for _, field := range v.Fields() {
		if field.Type() == signatureFieldsType && v.CanSet() && field.CanSet() {
			seal = field.Addr().Interface().(*node.Seal)
		} else {
			resignValue(keys, field)
		}
	}
	if seal != nil && seal.Signer == keys.ID() && seal.Signature != "" {
		seal.Signature = ""
		seal.Signature = keys.Signature(v.Interface())
	}
}
