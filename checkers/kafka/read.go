package kafka

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"math"
	"slices"
	"strconv"

	"example.com/squall/history"
)

const (
	send = iota
	poll
	assign
	commit
	crash
)

var verbs = []string{send: "send", poll: "poll", assign: "assign", commit: "commit", crash: "crash"}

// A client is what one process has done so far.
type client struct {
	nextOffsets map[string]int64 // for each key that it polls, where it goes on
	lastSent    map[*log]record  // its last acknowledged send
}

// readOperations takes in the operations. A call of the wrong shape is an error of the
// history, but an answer of the wrong shape is an anomaly of the server.
func (c *checker) readOperations(ops []history.Operation) error {
	clients := map[int]*client{}
	for _, op := range ops {
		process := c.h[op.Call].Process
		if clients[process] == nil {
			clients[process] = &client{map[string]int64{}, map[*log]record{}}
		}
		verb, err := c.h.MatchVerb(op, name, verbs)
		switch {
		case err != nil:
		case verb == send:
			err = c.readSend(op, clients[process])
		case verb == poll:
			err = c.readPoll(op, clients[process])
		case verb == assign:
			err = c.readAssign(op, clients[process])
		case verb == commit:
			err = c.readCommit(op)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// parseOperands returns what follows the name in a value such as [["send", KEY, MSG]].
func parseOperands(v history.Value) ([]history.Value, bool) {
	if steps, _ := v.Elements(); len(steps) == 1 {
		if parts, _ := steps[0].Elements(); len(parts) > 0 {
			return parts[1:], true
		}
	}
	return nil, false
}

// toKeyName returns a key as it is written in a map, where a number becomes a string.
func toKeyName(key history.Value) (name string) {
	if json.Unmarshal([]byte(key), &name) != nil {
		return string(key)
	}
	return name
}

func (c *checker) readSend(op history.Operation, by *client) error {
	asked, _ := parseOperands(c.h[op.Call].Value)
	if len(asked) != 2 {
		return c.h.Errorf(op.Call, `send needs [["send", key, message]], but its value is %s`, c.h[op.Call].Value.Truncated())
	}
	l, message := c.getOrCreateLog(toKeyName(asked[0])), asked[1]
	if earlier, again := l.sends[message]; again && c.h.Outcome(earlier) != history.Fail {
		return c.h.Errorf(op.Call, "%s is sent to key %s a second time; messages must differ", message.Truncated(), asked[0].Truncated())
	}
	l.sends[message] = op
	if c.h.Outcome(op) != history.OK {
		return nil
	}
	answer, _ := parseOperands(c.h.Result(op))
	if len(answer) != 2 || answer[0] != asked[0] {
		c.recordAnomaly("malformed", l, listOperations(op), "the answer to a send has another key, or none")
		return nil
	}
	r, ok := c.readRecord(op, l, answer[1])
	if !ok {
		return nil
	}
	if r.message != message {
		c.recordAnomaly("malformed", l, listOperations(op), "the answer to a send of %s has another message", message.Truncated())
	}
	c.insertRecord(l, r)
	if last, ok := by.lastSent[l]; ok && r.offset <= last.offset {
		c.recordAnomaly("nonmonotonic-send", l, listOperations(last.observedBy, op), "one client's sends got offset %d and then %d", last.offset, r.offset)
	}
	by.lastSent[l] = r
	return nil
}

func (c *checker) readRecord(op history.Operation, l *log, pair history.Value) (record, bool) {
	first, message, ok := pair.Split()
	if !ok {
		c.recordAnomaly("malformed", l, listOperations(op), "%s is not [offset, message]", pair.Truncated())
		return record{}, false
	}
	offset, err := strconv.ParseInt(string(first), 10, 64)
	if err != nil || offset < 0 || offset == math.MaxInt64 {
		c.recordAnomaly("bad-offset", l, listOperations(op), "the offset %s is not a whole number from 0 to 2^63 - 2", first.Truncated())
		return record{}, false
	}
	return record{offset: offset, message: message, observedBy: op}, true
}

func (c *checker) readPoll(op history.Operation, by *client) error {
	asked, ok := parseOperands(c.h[op.Call].Value)
	explicit := len(asked) == 1 && !asked[0].IsNull()
	if explicit {
		by.nextOffsets = map[string]int64{}
		ok = json.Unmarshal([]byte(asked[0]), &by.nextOffsets) == nil
	}
	if !ok || len(asked) > 1 {
		return c.h.Errorf(op.Call, `poll needs [["poll"]] or [["poll", {key: offset}]], but its value is %s`, c.h[op.Call].Value.Truncated())
	}
	if c.h.Outcome(op) != history.OK {
		c.hasIndeterminatePoll = c.hasIndeterminatePoll || c.h.Outcome(op) == history.Info
		return nil
	}
	var got map[string]jsontext.Value
	if answer, _ := parseOperands(c.h.Result(op)); len(answer) != 1 || json.Unmarshal([]byte(answer[0]), &got) != nil {
		c.recordAnomaly("malformed", nil, listOperations(op), "the answer to a poll is not a map from keys to lists")
		return nil
	}
	for key := range got {
		if _, assigned := by.nextOffsets[key]; !assigned {
			by.nextOffsets[key] = anyOffset
		}
	}
	firstFetch := len(c.fetches)
	for _, key := range slices.Sorted(maps.Keys(by.nextOffsets)) {
		f := fetch{op: op, log: c.getOrCreateLog(key), minOffset: by.nextOffsets[key]}
		pairs, isList := history.Value(got[key]).Elements()
		if !isList && !history.Value(got[key]).IsNull() {
			c.recordAnomaly("malformed", f.log, listOperations(op), "%s is not a list of [offset, message]", history.Value(got[key]).Truncated())
		}
		for _, pair := range pairs {
			if r, ok := c.readRecord(op, f.log, pair); ok {
				f.records, by.nextOffsets[key] = append(f.records, r), max(by.nextOffsets[key], r.offset+1)
			}
		}
		c.fetches = append(c.fetches, f)
	}
	fetches := c.fetches[firstFetch:]
	isEmptyPoll := !slices.ContainsFunc(fetches, func(f fetch) bool { return len(f.records) > 0 })
	for i := range fetches {
		fetches[i].isEmptyPoll = isEmptyPoll
	}
	return nil
}

func (c *checker) readAssign(op history.Operation, by *client) error {
	keys, ok := c.h[op.Call].Value.Elements()
	if !ok {
		return c.h.Errorf(op.Call, "assign needs a list of keys, but its value is %s", c.h[op.Call].Value.Truncated())
	}
	c.readListing(op)
	if c.h.Outcome(op) != history.Fail {
		clear(by.nextOffsets)
		for _, key := range keys {
			by.nextOffsets[toKeyName(key)] = anyOffset
		}
	}
	return nil
}
