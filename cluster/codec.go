package cluster

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"example.com/squall/node"
)

// MaxMessageSize bounds one encoded message.
const MaxMessageSize = 16 << 20

var errMessageTooLarge = fmt.Errorf("over Squall's limit of %d", MaxMessageSize)

// firstTag starts a range of CBOR tags that the library gives no meaning to.
const firstTag = 40000

// A Codec turns an algorithm's messages into bytes and back: the index of the
// type, then CBOR or the type's own binary form. Equal messages give equal bytes.
type Codec struct {
	types   []reflect.Type
	indices map[reflect.Type]int
	encoder cbor.UserBufferEncMode
	decoder cbor.DecMode
}

// NewCodec returns a codec for the types of the given values. It refuses a
// type that would not arrive whole.
func NewCodec(messages []node.Message) (*Codec, error) {
	c := &Codec{indices: map[reflect.Type]int{}}
	// Tags let a message inside a link layer's parcel come back as its own type.
	tags := cbor.NewTagSet()
	for _, m := range append([]node.Message{collusionMessage{}}, messages...) {
		t := reflect.TypeOf(m)
		if slices.Contains(c.types, t) {
			continue
		}
		if t == nil || t.Kind() == reflect.Pointer || t.PkgPath() == "" {
			return nil, fmt.Errorf("message type %v: declare a named type, such as a struct, and not a pointer to it", t)
		}
		err := checkFields(t, map[reflect.Type]bool{})
		if err == nil {
			err = tags.Add(cbor.TagOptions{EncTag: cbor.EncTagRequired, DecTag: cbor.DecTagRequired}, t, uint64(firstTag+len(c.types)))
		}
		if err != nil {
			return nil, fmt.Errorf("message type %v: %w", t, err)
		}
		c.indices[t] = len(c.types)
		c.types = append(c.types, t)
	}
	var encoderErr, decoderErr error
	c.encoder, encoderErr = cbor.EncOptions{Sort: cbor.SortBytewiseLexical, Time: cbor.TimeRFC3339Nano}.UserBufferEncModeWithTags(tags)
	c.decoder, decoderErr = cbor.DecOptions{
		MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32, MaxNestedLevels: 1000, UTF8: cbor.UTF8DecodeInvalid,
	}.DecModeWithTags(tags)
	return c, errors.Join(encoderErr, decoderErr)
}

func checkFields(t reflect.Type, seen map[reflect.Type]bool) error {
	marshals := t.Implements(reflect.TypeFor[encoding.BinaryMarshaler]())
	if marshals && !reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.BinaryUnmarshaler]()) {
		return fmt.Errorf("%v has MarshalBinary but no UnmarshalBinary", t)
	}
	if marshals || seen[t] {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() && field.Name != "_" && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("field %s of %v is not exported, so it would not be sent; give it a capital letter", field.Name, t)
			}
			if err := checkFields(field.Type, seen); err != nil {
				return err
			}
		}
	case reflect.Map:
		return errors.Join(checkFields(t.Key(), seen), checkFields(t.Elem(), seen))
	case reflect.Slice, reflect.Array, reflect.Pointer:
		return checkFields(t.Elem(), seen)
	case reflect.Chan, reflect.Func, reflect.UnsafePointer, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("a %v cannot be sent", t)
	default:
	}
	return nil
}

// isDeclared reports whether the codec knows the message's type.
func (c *Codec) isDeclared(m node.Message) bool {
	_, ok := c.indices[reflect.TypeOf(m)]
	return ok
}

// Encode returns the bytes of a message.
func (c *Codec) Encode(m node.Message) ([]byte, error) {
	index, ok := c.indices[reflect.TypeOf(m)]
	if !ok {
		return nil, fmt.Errorf("%T is not among the algorithm's Messages", m)
	}
	var body []byte
	var err error
	if own, ok := m.(encoding.BinaryMarshaler); ok {
		body, err = own.MarshalBinary()
	} else {
		body, err = c.encoder.Marshal(m)
	}
	if len(body) > MaxMessageSize {
		return nil, fmt.Errorf("a %T of %d bytes is %w", m, len(body), errMessageTooLarge)
	}
	return append(binary.AppendUvarint(make([]byte, 0, len(body)+2), uint64(index)), body...), err
}

// Decode returns the message that Encode was given.
func (c *Codec) Decode(data []byte) (node.Message, error) {
	index, n := binary.Uvarint(data)
	if n <= 0 || index >= uint64(len(c.types)) {
		return nil, errors.New("unknown message type")
	}
	target := reflect.New(c.types[index])
	var err error
	if own, ok := target.Interface().(encoding.BinaryUnmarshaler); ok {
		err = own.UnmarshalBinary(data[n:])
	} else {
		err = c.decoder.Unmarshal(data[n:], target.Interface())
	}
	return target.Elem().Interface(), err
}
