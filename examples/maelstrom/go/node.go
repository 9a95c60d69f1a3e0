package main

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"time"
)

// A Message is one line of standard input or output.
type Message struct {
	Src  string          `json:"src"`
	Dest string          `json:"dest"`
	Body json.RawMessage `json:"body"`
}

// Fields are those of a body that is to be sent.
type Fields map[string]any

type header struct {
	Type      string
	MsgID     int `json:"msg_id"`
	InReplyTo int `json:"in_reply_to"`
}

// A Node handles one message or timer at a time, so nothing needs a lock.
type Node struct {
	ID     string
	IDs    []string
	Random *rand.Rand
	After  func(time.Duration, func())

	write    func(Message)
	journal  func() (old []record, add func(record)) // what outlasts a crash
	handlers map[string]func(Message)
	awaited  map[int]func(Message)
}

// newNode returns a node that starts its program once it knows who it is.
func newNode(program func(*Node)) *Node {
	n := &Node{handlers: map[string]func(Message){}, awaited: map[int]func(Message){}}
	type identity struct {
		ID  string   `json:"node_id"`
		IDs []string `json:"node_ids"`
	}
	On(n, "init", func(m Message, self identity) {
		n.ID, n.IDs = self.ID, self.IDs
		program(n)
		n.Reply(m, Fields{})
	})
	return n
}

func (n *Node) receive(m Message) {
	h := decode[header](m.Body)
	if then := n.awaited[h.InReplyTo]; then != nil {
		delete(n.awaited, h.InReplyTo)
		then(m)
	} else if handle := n.handlers[h.Type]; handle != nil {
		handle(m)
	}
}

// On sets the handler of a type of message.
func On[Body any](n *Node, kind string, handle func(Message, Body)) {
	n.handlers[kind] = func(m Message) { handle(m, decode[Body](m.Body)) }
}

// Send sends a message that may be lost.
func (n *Node) Send(to string, body Fields) { n.write(Message{n.ID, to, encode(body)}) }

// Call sends a request, and passes on its reply if one comes.
func (n *Node) Call(to string, body Fields, then func(Message)) {
	id := 1 + n.Random.IntN(1<<50) // a count would start again after a crash, and meet the replies to old requests
	body["msg_id"], n.awaited[id] = id, then
	n.Send(to, body)
}

// Reply answers a request. The type is the request's with "_ok", unless the body has one.
func (n *Node) Reply(request Message, body Fields) {
	h := decode[header](request.Body)
	body["in_reply_to"] = h.MsgID
	if body["type"] == nil {
		body["type"] = h.Type + "_ok"
	}
	n.Send(request.Src, body)
}

// Every calls f again and again.
func (n *Node) Every(period time.Duration, f func()) {
	n.After(period, func() { f(); n.Every(period, f) })
}

// Others returns the other nodes.
func (n *Node) Others() []string {
	return slices.DeleteFunc(slices.Clone(n.IDs), func(id string) bool { return id == n.ID })
}

func encode[T any](v T) json.RawMessage {
	text, err := json.Marshal(v)
	check(err)
	return text
}

// decode returns the zero value for no text.
func decode[T any](text json.RawMessage) (v T) {
	if text != nil {
		check(json.Unmarshal(text, &v))
	}
	return v
}
