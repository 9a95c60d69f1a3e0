package maelstrom

import (
	"cmp"
	"encoding/json/jsontext"
	"strconv"

	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/node/wire"
)

// services answers what nodes send to lin-kv, seq-kv, lww-kv and lin-tso.
type services struct {
	node.Env
	names     wire.Names
	clients   int
	stores    map[string]store
	timestamp int
}

func newServices(env node.Env, names wire.Names, clients int) *services {
	if len(names) != env.Size() {
		names = wire.Numbered(env.Size())
	}
	return &services{Env: env, names: names, clients: clients, stores: map[string]store{
		wire.LinKV: linearStore{}, wire.SeqKV: newSequentialStore(), wire.LWWKV: &replicatedStore{keys: map[history.Value]*replicas{}},
	}}
}

// A response is the body of a service's reply.
type response struct {
	Type      string         `json:"type"`
	Code      int            `json:"code,omitzero"`
	Text      string         `json:"text,omitzero"`
	Value     jsontext.Value `json:"value,omitzero"`
	Timestamp *int           `json:"ts,omitzero"`
	InReplyTo jsontext.Value `json:"in_reply_to,omitzero"`
}

func newErrorResponse(code int, text string) response {
	return response{Type: "error", Code: code, Text: text}
}

// serveRequest answers whoever the message names as its sender: a node may pass on a client's request as it came.
func (s *services) serveRequest(from node.ID, m wire.Message) {
	var body history.Fields
	if m.Type == "error" {
		return // or two could answer each other for ever
	}
	caller := cmp.Or(m.Src, s.names.Of(from))
	var r response
	if err := body.Parse(m.Body); err != nil {
		r = newErrorResponse(malformedRequest, err.Error())
	} else {
		r = s.buildResponse(m.Dest, caller, m.Type, body)
	}
	if id := body.Get("msg_id"); id != "" {
		r.InReplyTo = jsontext.Value(id)
	}
	reply := wire.Message{Src: m.Dest, Type: r.Type, Body: string(wire.Encode(r))}
	if to, known := s.names.Host(caller); known && (!to.IsClient() || to.Index() < s.clients) {
		s.Send(to, reply)
	}
}

func (s *services) buildResponse(service, caller, kind string, body history.Fields) response {
	if service == wire.LinTSO && kind == "ts" {
		s.timestamp++
		return response{Type: "ts_ok", Timestamp: new(s.timestamp - 1)}
	}
	if service == wire.LinTSO || kind != "read" && kind != "write" && kind != "cas" {
		return newErrorResponse(notSupported, service+" takes no request of the type "+strconv.Quote(kind))
	}
	// As in Maelstrom, a missing field is null, and only false and null are false.
	getField := func(name string) history.Value { return cmp.Or(body.Get(name), history.Null) }
	create := getField("create_if_not_exists")
	r := request{kind: kind, key: getField("key"), from: getField("from"), value: getField("value"), create: create != "false" && !create.IsNull()}
	if kind == "cas" {
		r.value = getField("to")
	}
	return s.stores[service].apply(caller, r, s.Rand())
}

// A request is a read, a write or a cas.
type request struct {
	kind             string
	key, from, value history.Value
	create           bool
}

// applyTo returns the response of a key that holds a value, or "" if it does not exist, and what the key holds afterwards.
func (r request) applyTo(held history.Value) (response, history.Value) {
	switch {
	case r.kind == "write", r.kind == "cas" && held == "" && r.create:
		return response{Type: r.kind + "_ok"}, r.value
	case held == "":
		return newErrorResponse(keyDoesNotExist, "key does not exist"), held
	case r.kind == "read":
		return response{Type: "read_ok", Value: jsontext.Value(held)}, held
	case held != r.from:
		return newErrorResponse(preconditionFailed, "expected "+r.from.Truncated()+", but had "+held.Truncated()), held
	default:
		return response{Type: "cas_ok"}, r.value
	}
}
