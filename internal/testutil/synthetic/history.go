// Package synthetic makes histories for testing and timing the checkers, and
// judges them with plain Porcupine models that share no code with the checkers.
package synthetic

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"example.com/squall/history"
)

// A HistoryOptions describes a history. Its clients are always busy, and each operation
// takes effect at a random instant, so the history is linearizable.
type HistoryOptions struct {
	Model            string
	Clients          int
	Operations       int
	Keys             int     // 0 for a history without keys
	Values           int     // values are drawn from this many; 0 makes each one unique
	CrashProbability float64 // the share of operations whose outcome is unknown
	HasLateEffects   bool    // a crashed operation may take effect long after its client gave up
}

type client struct {
	process    int
	call       history.Event
	completion history.Event
	phase      int
}

// The phases of a client.
const (
	idle = iota
	called
	applied
)

type generator struct {
	HistoryOptions
	random  *rand.Rand
	states  map[history.Value]*state
	counter int
}

type state struct {
	value history.Value
	list  []history.Value
}

// GenerateHistory returns the history of a shape for one seed.
func (s HistoryOptions) GenerateHistory(seed uint64) history.History {
	g := generator{HistoryOptions: s, random: rand.New(rand.NewPCG(seed, 1)), states: map[history.Value]*state{}}
	h := make(history.History, 0, 2*s.Operations)
	clients := make([]client, s.Clients)
	for i := range clients {
		clients[i].process = i
	}
	var lingering []history.Event
	record := func(e history.Event) {
		e.Time = time.Duration(len(h)) * time.Millisecond
		h = append(h, e)
	}
	call := func(c *client) {
		c.call, c.phase = g.generateCall(c.process), called
		record(c.call)
	}
	for calls, open := 0, 0; calls < s.Operations || open > 0; {
		if len(lingering) > 0 && g.random.IntN(20*s.Clients) == 0 {
			g.applyCall(lingering[0])
			lingering = lingering[1:]
		}
		c := &clients[g.random.IntN(s.Clients)]
		switch c.phase {
		case called:
			c.phase = applied
			if g.random.Float64() >= s.CrashProbability {
				c.completion = g.applyCall(c.call)
				continue
			}
			if fate := g.random.IntN(4); fate == 0 && s.HasLateEffects {
				lingering = append(lingering, c.call)
			} else if fate < 2 {
				g.applyCall(c.call)
			}
			c.completion = c.call
			c.completion.Type, c.process = history.Info, c.process+s.Clients
			continue
		case applied:
			record(c.completion)
			c.phase, open = idle, open-1
			if s.HasLateEffects && g.random.IntN(2) == 0 { // with lulls, for more kinds of overlap
				continue
			}
		}
		if calls < s.Operations {
			call(c)
			calls, open = calls+1, open+1
		}
	}
	return h
}

var verbsByModel = map[string][]string{
	"cas-register": {"read", "write", "cas"}, "kv": {"get", "put", "append", "append", "get"},
	"queue": {"enqueue", "dequeue"}, "stack": {"push", "pop"},
	"mutex": {"acquire", "release"}, "linearizable-set": {"add", "remove", "contains"},
}

func (g *generator) generateValue() history.Value {
	g.counter++
	n := g.counter
	if g.Values > 0 {
		n = g.random.IntN(g.Values)
	}
	switch ambiguous := []history.Value{`"a"`, `"b"`, `"ab"`, `""`}; {
	case g.Model == "kv" && n < len(ambiguous):
		return ambiguous[n]
	case g.Model == "kv":
		return `"x` + history.Int(n) + `"`
	}
	return history.Int(n)
}

func (g *generator) getState(key history.Value) *state {
	if g.states[key] == nil {
		g.states[key] = &state{value: history.Null}
		if g.Model == "kv" {
			g.states[key].value = `""`
		}
	}
	return g.states[key]
}

func (g *generator) generateCall(process int) history.Event {
	verbs := verbsByModel[g.Model]
	e := history.Event{Process: process, F: verbs[g.random.IntN(len(verbs))], Value: history.Null}
	if g.Keys > 0 {
		e.Key = history.Int(g.random.IntN(g.Keys))
	}
	switch e.F {
	case "write", "put", "append", "enqueue", "push":
		e.Value = g.generateValue()
	case "cas":
		from := g.getState(e.Key).value
		if g.Values > 0 {
			from = g.generateValue()
		}
		e.Value = history.Pair(from, g.generateValue())
	case "add", "remove", "contains":
		e.Value = history.Pair(history.Int(g.random.IntN(max(g.Values, 1))), history.Null)
	}
	return e
}

// applyCall lets a call take effect, and returns its completion.
func (g *generator) applyCall(e history.Event) history.Event {
	s := g.getState(e.Key)
	e.Type = history.OK
	swap := func(from, to history.Value) {
		if s.value == from {
			s.value = to
		} else {
			e.Type = history.Fail
		}
	}
	switch e.F {
	case "read", "get":
		e.Value = s.value
	case "write", "put":
		s.value = e.Value
	case "append":
		s.value = s.value[:len(s.value)-1] + e.Value[1:]
	case "cas":
		from, to, _ := e.Value.Split()
		swap(from, to)
	case "acquire":
		swap(history.Null, "true")
	case "release":
		swap("true", history.Null)
	case "enqueue", "push":
		s.list = append(s.list, e.Value)
	case "dequeue":
		if len(s.list) > 0 {
			e.Value, s.list = s.list[0], s.list[1:]
		}
	case "pop":
		if last := len(s.list) - 1; last >= 0 {
			e.Value, s.list = s.list[last], s.list[:last]
		}
	default:
		element, _, _ := e.Value.Split()
		at := slices.Index(s.list, element)
		e.Value = history.Pair(element, history.Value(strconv.FormatBool(at >= 0 != (e.F == "add"))))
		if e.F == "add" && at < 0 {
			s.list = append(s.list, element)
		} else if e.F == "remove" && at >= 0 {
			s.list = slices.Delete(s.list, at, at+1)
		}
	}
	return e
}
