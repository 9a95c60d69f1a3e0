package stdio

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/suggest"
	"example.com/squall/node"
	"example.com/squall/node/wire"
)

const (
	hostName     = wire.Host
	stepTimeout  = 5 * time.Second
	maxStepLines = 100_000
	stateFile    = "state"
)

// A steppedNode stands for a program that acts only in answer to an input, and
// then says that it is done. So each of its steps is one of the host's.
type steppedNode struct {
	*relay
	state            node.File
	pendingSyncCount int
	unsent           []line // they wait until the state that they may depend on is durable
}

// A command is a body that is addressed to the host.
type command struct {
	Name    string                    `json:"name"`
	AfterMS *float64                  `json:"after_ms"`
	Vars    map[string]jsontext.Value `json:"vars"`
	State   jsontext.Value            `json:"state"`
	Text    string                    `json:"text"`
}

// findMissingField returns the field that a command of commandType needs and lacks, or "".
func (c *command) findMissingField(commandType string) string {
	switch {
	case commandType == "set_timer" && c.AfterMS == nil:
		return "after_ms"
	case commandType == "expose" && c.Vars == nil:
		return "vars"
	case commandType == "save" && c.State == nil:
		return "state"
	default:
		return ""
	}
}

// A startBody begins an incarnation.
type startBody struct {
	Type        string         `json:"type"`
	Identity    identity       `json:",embed"`
	Peers       []string       `json:"peers"`
	Input       int            `json:"input"`
	Incarnation int            `json:"incarnation"`
	Saved       jsontext.Value `json:"saved"`
}

// A timerBody says that a timer is due.
type timerBody struct {
	Type string `json:"type"`
	Name string `json:"name"`
}

var commands = []string{"done", "set_timer", "stop_timer", "expose", "save", "log", "halt"}

func (n *steppedNode) Start() {
	n.state = n.Open(stateFile)
	peers := []string{}
	for _, peer := range n.Peers() {
		peers = append(peers, n.program.Names[peer])
	}
	n.process.sequence = computeFirstSequence(n.Now())
	n.runStep(hostName, wire.Encode(startBody{
		Type: "start", Identity: identity{n.getName(), n.program.Listed}, Peers: peers,
		Input: n.program.Inputs[n.ID()] + 1, Incarnation: n.Incarnation(), Saved: n.loadState(),
	}))
	for i, request := range n.program.Setup {
		n.runStep(handshakeClient, request.encodeBody(i+2))
	}
}

func (n *steppedNode) Receive(from node.ID, message node.Message) {
	if m, ok := message.(wire.Message); ok {
		n.runStep(n.getSenderName(from, m), jsontext.Value(m.Body))
	}
}

// runStep hands the program one input, and does what it asks in answer.
func (n *steppedNode) runStep(src string, body jsontext.Value) {
	seed := n.Rand().Uint64() >> 11 // every JSON parser keeps 53 bits
	nowMS := strconv.AppendFloat(nil, float64(n.Now())/1e6, 'f', 6, 64)
	n.reportIfError(n.process.writeInput(inputEnvelope{Src: src, Body: body, NowMS: nowMS, Seed: &seed}))
	// The whole answer is read first, so that a finding leaves none of it for a later run.
	for _, l := range n.readStepOutput(body) {
		switch l.dest {
		case handshakeClient:
		case hostName:
			n.applyCommand(l)
		default:
			n.unsent = append(n.unsent, l)
		}
	}
	n.flushUnsent()
}

func (n *steppedNode) readStepOutput(input []byte) (lines []line) {
	timeout := n.process.newTimeout(stepTimeout)
	for len(lines) < maxStepLines {
		o, spoke := n.process.waitForOutput(timeout)
		if !spoke {
			n.reportIfError(&protocolError{cluster.Hung, fmt.Sprintf(`did not end a step with "done" within %v of getting %s`, stepTimeout, formatExcerpt(input))})
		}
		n.reportIfError(o.protocolErr)
		if o.dest == hostName && o.kind == "done" {
			return lines
		}
		lines = append(lines, o.line)
	}
	n.reportIfError(&protocolError{cluster.Flooded, fmt.Sprintf("flooded: it wrote over %d lines in one step", maxStepLines)})
	return nil
}

func (n *steppedNode) flushUnsent() {
	if n.pendingSyncCount > 0 {
		return
	}
	for _, l := range n.unsent {
		n.forwardLine(l)
	}
	n.unsent = n.unsent[:0]
}

func (n *steppedNode) applyCommand(l line) {
	var c command
	if err := json.Unmarshal([]byte(l.body), &c, passThroughOptions, json.MatchCaseInsensitiveNames(true)); err != nil {
		n.reportIfError(newContractViolation("gave its host a malformed %s (%v): %s", l.kind, err, formatExcerpt(l.body)))
	}
	if field := c.findMissingField(l.kind); field != "" {
		n.reportIfError(newContractViolation("gave its host a %s without the field %q: %s", l.kind, field, formatExcerpt(l.body)))
	}
	switch l.kind {
	case "set_timer":
		const longestMS = 1e12
		delay := time.Duration(min(max(*c.AfterMS, 0), longestMS) * 1e6)
		n.SetTimer(c.Name, delay, func() { n.runStep(hostName, wire.Encode(timerBody{Type: "timer", Name: c.Name})) })
	case "stop_timer":
		n.StopTimer(c.Name)
	case "expose":
		for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
			n.Expose(name, n.decodeVariable(name, c.Vars[name]))
		}
	case "save":
		n.saveState(c.State)
	case "log":
		n.Logf("%s", c.Text)
	case "halt":
		n.Halt()
	default:
		n.reportIfError(newContractViolation("asked its host for an %v", suggest.NewUnknownNameError("command", l.kind, commands)))
	}
}

// decodeVariable returns a value as one of the types that a trace holds.
func (n *steppedNode) decodeVariable(name string, text jsontext.Value) any {
	for _, decode := range []func([]byte) (any, bool){decodeAs[bool], decodeAs[int64], decodeAs[float64], decodeAs[string], decodeAs[[]int64]} {
		if value, ok := decode(text); ok && string(text) != "null" {
			return value
		}
	}
	n.reportIfError(newContractViolation("exposed %q as %s; use a boolean, a number, a string or a list of integers", name, formatExcerpt([]byte(text))))
	return nil
}

func decodeAs[T any](text []byte) (any, bool) {
	var value T
	err := json.Unmarshal(text, &value, passThroughOptions)
	return value, err == nil
}

// saveState appends the state as a line. The newline before it sets it apart from one that a crash has torn.
func (n *steppedNode) saveState(state jsontext.Value) {
	failed := func(err error) {
		if err != nil {
			n.Logf("stopping, as its state cannot be saved: %v", err)
			n.Halt()
		}
	}
	_, err := n.state.WriteAt(fmt.Appendf(nil, "\n%s\n", []byte(state)), n.state.Size())
	n.pendingSyncCount++
	failed(err)
	if err != nil {
		return
	}
	n.state.Sync(func(err error) {
		failed(err)
		if err == nil {
			n.pendingSyncCount--
			n.flushUnsent()
		}
	})
}

// loadState returns the last state that was saved whole, or null.
func (n *steppedNode) loadState() []byte {
	data := make([]byte, n.state.Size())
	read, _ := n.state.ReadAt(data, 0) // what cannot be read is lost
	lines := bytes.Split(data[:read], []byte("\n"))
	for _, state := range slices.Backward(lines[:len(lines)-1]) {
		if jsontext.Value(state).IsValid(passThroughOptions) {
			return state
		}
	}
	return []byte("null")
}
