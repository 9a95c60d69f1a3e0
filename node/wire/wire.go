// Package wire holds the messages of nodes that speak Maelstrom's protocol:
// JSON bodies, addressed by name.
package wire

import (
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/node"
	"example.com/squall/topology"
)

// A Message is a JSON body on its way between two hosts.
type Message struct {
	// Src is set where the message names another sender than the one whose host
	// sent it: a service, or the client whose request a node passes on.
	Src string
	// Dest is set for a receiver that is no node: a client or a service.
	Dest string
	Type string // as in the body
	Body string // a JSON value; between nodes it need not be an object
}

// The services, which nodes may address by name.
const (
	LinKV  = "lin-kv"
	SeqKV  = "seq-kv"
	LWWKV  = "lww-kv"
	LinTSO = "lin-tso"
)

// Services lists them.
var Services = []string{LinKV, SeqKV, LWWKV, LinTSO}

// Host is the name under which a program that takes steps reaches its host.
const Host = "host"

// ServiceHost is the client beside which the services live, where no fault reaches them.
var ServiceHost = topology.Client(0)

// Service returns the service that sends or gets the message, or "".
func (m Message) Service() string {
	for _, name := range Services {
		if name == m.Src || name == m.Dest {
			return name
		}
	}
	return ""
}

// TypeName labels the message in a trace. That of a service's message is as in "lin-kv/cas".
func (m Message) TypeName() string {
	if service := m.Service(); service != "" {
		return service + "/" + m.Type
	}
	return m.Type
}

func (m Message) String() string { return m.Body }

// MarshalBinary writes each field after its length.
func (m Message) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, len(m.Body)+64)
	for _, field := range [...]string{m.Src, m.Dest, m.Type, m.Body} {
		data = append(binary.AppendUvarint(data, uint64(len(field))), field...)
	}
	return data, nil
}

// UnmarshalBinary reads what MarshalBinary writes.
func (m *Message) UnmarshalBinary(data []byte) error {
	text, at := string(data), 0
	for _, field := range [...]*string{&m.Src, &m.Dest, &m.Type, &m.Body} {
		length, n := binary.Uvarint(data[at:])
		at += n
		if n <= 0 || length > uint64(len(data)-at) {
			return errors.New("the message is cut off")
		}
		*field, at = text[at:at+int(length)], at+int(length)
	}
	return nil
}

// Names holds what each node is called in messages. Clients are c0, c1 and so on.
type Names []string

// Numbered returns the names n0, n1 and so on.
func Numbered(nodes int) Names {
	names := make(Names, nodes)
	for i := range names {
		names[i] = node.ID(i).String()
	}
	return names
}

// AssignNodeNumbers gives each name a node: that of its number, if there is one. Of n1 to n5, only n5 then has another number in a plan.
func AssignNodeNumbers(listed []string) Names {
	names := Numbered(len(listed))
	others := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return slices.Contains(names, name) })
	for i, name := range names {
		if !slices.Contains(listed, name) {
			names[i], others = others[0], others[1:]
		}
	}
	return names
}

// Of returns the name of a node or a client. With no names, nodes go by their numbers.
func (n Names) Of(id node.ID) string {
	if id.IsClient() || int(id) >= len(n) {
		return id.String()
	}
	return n[id]
}

// List formats ids by their names, as [topology.FormatIDs] does.
func (n Names) List(ids []node.ID) string { return topology.ListNames(ids, n.Of) }

// Host returns who takes the messages for a node, a client or a service.
func (n Names) Host(name string) (node.ID, bool) {
	if digits, ok := strings.CutPrefix(name, "c"); ok {
		k, err := strconv.ParseUint(digits, 10, 30)
		return topology.Client(int(k)), err == nil && (digits == "0" || digits[0] != '0')
	}
	if i := slices.Index(n, name); i >= 0 {
		return node.ID(i), true
	}
	return ServiceHost, slices.Contains(Services, name)
}
