package maelstrom

import (
	"encoding/json/jsontext"

	"example.com/squall/history"
	"example.com/squall/node/wire"
)

// A requestBody is what a client sends. Each type of request sets a few of the fields after MsgID.
type requestBody struct {
	Type    string         `json:"type"`
	MsgID   int            `json:"msg_id"`
	Echo    string         `json:"echo,omitzero"`
	Message *int           `json:"message,omitzero"`
	Element *int           `json:"element,omitzero"`
	Delta   *int           `json:"delta,omitzero"`
	Key     jsontext.Value `json:"key,omitzero"` // an integer in lin-kv, a string in kafka
	Value   *int           `json:"value,omitzero"`
	From    *int           `json:"from,omitzero"`
	To      *int           `json:"to,omitzero"`
	Msg     *int           `json:"msg,omitzero"`
	Keys    jsontext.Value `json:"keys,omitzero"`
	Offsets jsontext.Value `json:"offsets,omitzero"`
	Txn     jsontext.Value `json:"txn,omitzero"`
}

// encodeValue returns v as a value of a history. V must have a JSON encoding.
func encodeValue[T any](v T) history.Value {
	value, _ := history.ParseValue(string(wire.Encode(v))) // it is valid JSON
	return value
}
