package maelstrom

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strconv"
	"time"

	"example.com/squall/checkers/kafka"
	"example.com/squall/history"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
)

const (
	send      = "send"
	poll      = "poll"
	assign    = "assign"
	commit    = "commit" // which follows a poll that got something
	finalPoll = finalPrefix + poll
)

var kafkaKind = workloadKind{
	name: "kafka", functions: []string{send, poll, assign, finalPoll}, defaultKeyCount: 10,
	newGenerator: newKafkaGenerator,
	newPerformer: func(c *client) func(workloads.Operation) { return (&consumer{c, offsets{}}).performOperation },
	checkHistory: func(_ context.Context, _ *Test, h history.History, final int) (workloadResult, error) {
		report, err := kafka.Check(h, final)
		return workloadResult{report.Result, ednMap{{":error-types", ednList(report.Anomalies, func(a kafka.Anomaly) edn { return ednKeyword(a.Name) })}}}, err
	},
}

func newKafkaGenerator(keys *keyPool, _ *Options) generator {
	const keysPerAssign, keysPerFinalPoll = 4, 16
	assigned := map[int]bool{}
	next := func(client int) workloads.Operation {
		switch {
		case !assigned[client] || keys.IntN(16) == 0:
			assigned[client] = true
			var names []string
			for range keysPerAssign {
				names = append(names, strconv.Itoa(keys.pickKey().name))
			}
			slices.Sort(names)
			return workloads.Operation{F: assign, Args: string(encodeValue(slices.Compact(names)))}
		case keys.IntN(2) == 0:
			return workloads.Operation{F: poll}
		default:
			key, message := keys.nextWrite()
			return workloads.Operation{F: send, Key: key, Value: message}
		}
	}
	finals := func() (ops []workloads.Operation) {
		names := make([]string, keys.keyCount)
		for key := range names {
			names[key] = strconv.Itoa(key)
		}
		for some := range slices.Chunk(names, keysPerFinalPoll) {
			ops = append(ops, workloads.Operation{F: finalPoll, Args: string(encodeValue(some))})
		}
		return ops
	}
	return generator{next, finals}
}

// offsets has a place in the log of each key.
type offsets map[string]int64

// A consumer is a client that remembers where it goes on in each log.
type consumer struct {
	*client
	positions offsets
}

func (c *consumer) performOperation(op workloads.Operation) {
	switch op.F {
	case send:
		c.send(strconv.Itoa(op.Key), op.Value)
	case assign:
		c.assign(parseArgs(op))
	case poll:
		c.poll(poll, c.positions, c.commit)
	default:
		c.drainLogs(newZeroOffsets(parseArgs(op)))
	}
}

func newZeroOffsets(keys history.Value) offsets {
	var names []string
	if json.Unmarshal([]byte(keys), &names) != nil {
		panic("the keys of a log are strings, unlike those in " + keys.Truncated())
	}
	places := offsets{}
	for _, name := range names {
		places[name] = 0
	}
	return places
}

// raiseTo sets the offset of key to offset, unless it is higher already.
func (o offsets) raiseTo(key string, offset int64) { o[key] = max(o[key], offset) }

// encodeStep returns the value of an operation that has one step, with the given parts.
func encodeStep(parts ...any) history.Value { return encodeValue([][]any{parts}) }

func parseOffset(text string) (offset int64, ok bool) {
	offset, err := strconv.ParseInt(text, 10, 63)
	return offset, err == nil && offset >= 0
}

func (c *consumer) send(key string, message int) {
	c.sendRequest(exchange{
		f: send, value: encodeStep(send, key, message), answerField: "offset",
		body: requestBody{Type: send, Key: wire.Encode(key), Msg: &message},
		result: func(offset history.Value) history.Value {
			return encodeStep(send, key, []any{jsontext.Value(offset), message})
		},
		onComplete: func(answer history.Value) {
			if offset, ok := parseOffset(string(answer)); ok {
				c.shared.maxKnownOffsets.raiseTo(key, offset)
			}
			c.scheduleNext()
		},
	})
}

// assign turns to other logs, from the offsets that have been committed.
func (c *consumer) assign(keys history.Value) {
	c.sendRequest(exchange{
		f: assign, value: keys, answerField: "offsets", isReadOnly: true,
		body: requestBody{Type: "list_committed_offsets", Keys: jsontext.Value(keys)},
		onComplete: func(answer history.Value) {
			var committed offsets
			_ = json.Unmarshal([]byte(answer), &committed) // the checker names what is malformed
			c.positions = newZeroOffsets(keys)
			for key := range c.positions {
				c.positions[key] = max(committed[key], 0)
			}
			c.scheduleNext()
		},
	})
}

// poll moves the places on, and passes on the last offset of each log in which it got further.
func (c *consumer) poll(f string, places offsets, then func(reached offsets)) {
	asked := wire.Encode(places)
	c.sendRequest(exchange{
		f: f, value: encodeStep(poll, asked), answerField: "msgs", isReadOnly: true,
		body:   requestBody{Type: poll, Offsets: asked},
		result: func(records history.Value) history.Value { return encodeStep(poll, jsontext.Value(records)) },
		onComplete: func(answer history.Value) {
			var logs map[string][][2]jsontext.Value
			_ = json.Unmarshal([]byte(answer), &logs) // the checker names what is malformed
			reached := offsets{}
			for key := range places {
				for _, record := range logs[key] {
					if offset, ok := parseOffset(string(record[0])); ok && offset >= places[key] {
						reached[key], places[key] = offset, offset+1
					}
				}
			}
			for key, offset := range reached {
				c.shared.maxKnownOffsets.raiseTo(key, offset)
				c.shared.maxPolledOffsets.raiseTo(key, offset)
			}
			then(reached)
		},
	})
}

func (c *consumer) commit(reached offsets) {
	if len(reached) == 0 {
		c.scheduleNext()
		return
	}
	value := encodeValue(reached)
	c.sendRequest(exchange{f: commit, value: value, body: requestBody{Type: "commit_offsets", Offsets: jsontext.Value(value)}})
}

// drainLogs polls each key of nextOffsets that is known to have records, up to its highest known offset. A reply may be
// a page that leaves out whole keys. A poll that returns nothing is repeated while there is time, if no client has
// seen one of those records yet.
func (c *consumer) drainLogs(nextOffsets offsets) {
	const retryPause = 500 * time.Millisecond
	maps.DeleteFunc(nextOffsets, func(key string, nextOffset int64) bool {
		maxOffset, hasRecords := c.shared.maxKnownOffsets[key]
		return !hasRecords || nextOffset > maxOffset
	})
	if len(nextOffsets) == 0 {
		c.scheduleNext()
		return
	}
	c.poll(finalPoll, nextOffsets, func(reached offsets) {
		retryDeadline := c.finalAt + min(c.recovery, finalPhaseTimeout)
		switch {
		case len(reached) > 0:
			c.drainLogs(nextOffsets)
		case c.hasUnseenRecords(nextOffsets) && c.Now()+retryPause < retryDeadline:
			c.SetTimer("poll-retry", retryPause, func() { c.drainLogs(nextOffsets) })
		default:
			c.scheduleNext()
		}
	})
}

// hasUnseenRecords reports whether one of keys has an acknowledged offset above all that were polled.
func (c *consumer) hasUnseenRecords(keys offsets) bool {
	for key := range keys {
		if maxPolled, wasPolled := c.shared.maxPolledOffsets[key]; !wasPolled || maxPolled < c.shared.maxKnownOffsets[key] {
			return true
		}
	}
	return false
}
