package stdio

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
	"example.com/squall/node/wire"
)

const (
	// handshakeClient is the client in whose name init and the Setup are sent. No workload has so many clients.
	handshakeClient    = "c1000"
	handshakeTimeLimit = 10 * time.Second
)

// An identity holds the fields that tell a node who it is.
type identity struct {
	NodeID  string   `json:"node_id"`
	NodeIDs []string `json:"node_ids"`
}

func (r Request) encodeBody(msgID int) jsontext.Value {
	return wire.Encode(struct {
		Type   string         `json:"type"`
		MsgID  int            `json:"msg_id"`
		Fields jsontext.Value `json:",embed"`
	}{r.Type, msgID, r.Fields})
}

// getHandshakeRequest returns the request that the process has to answer next.
func (p *process) getHandshakeRequest() Request {
	if p.handshakeReplyCount == 0 {
		return Request{"init", wire.Encode(identity{p.program.Names[p.id], p.program.Listed})}
	}
	return p.program.Setup[p.handshakeReplyCount-1]
}

func (p *process) isReady() bool { return p.stepped || p.handshakeReplyCount > len(p.program.Setup) }

func (p *process) sendHandshake() {
	p.handshakeTimeout = p.newTimeout(handshakeTimeLimit)
	p.writeInput(inputEnvelope{Src: handshakeClient, Body: p.getHandshakeRequest().encodeBody(p.handshakeReplyCount + 1)})
}

// handleHandshakeReply takes a line that is addressed to the greeter. As in Maelstrom, one with another in_reply_to is skipped.
func (p *process) handleHandshakeReply(l line) *protocolError {
	if p.isReady() {
		return nil
	}
	var reply struct {
		InReplyTo float64 `json:"in_reply_to"`
		Steps     any     `json:"steps"`
	}
	err := json.Unmarshal([]byte(l.body), &reply, passThroughOptions)
	if err != nil || reply.InReplyTo != float64(p.handshakeReplyCount+1) {
		p.skippedReply = l.body
		return p.advanceHandshakeTimeout() // or a stream of such lines would keep it from expiring
	}
	if requestType := p.getHandshakeRequest().Type; l.kind != requestType+"_ok" {
		return newContractViolation(`must answer %s with the type "%[1]s_ok", and wrote: %s`, requestType, formatExcerpt(l.body))
	}
	p.stepped = reply.Steps == true && p.handshakeReplyCount == 0
	p.skippedReply = ""
	p.handshakeReplyCount++
	if !p.isReady() {
		p.sendHandshake()
	}
	child.KillDescendantsOnExit() // a wrapper has started its children by now
	return nil
}

// waitForHandshake returns when the process is ready, or has written to someone else, whose answer it may need.
func (p *process) waitForHandshake() *protocolError {
	for p.protocolErr == nil && !p.isReady() && p.earlyOutput == nil {
		o, received := p.waitForOutput(p.handshakeTimeout)
		switch {
		case !received:
			p.protocolErr = p.explainHandshakeTimeout()
		case o.protocolErr != nil:
			p.protocolErr = o.protocolErr
		case o.dest == handshakeClient:
			p.protocolErr = p.handleHandshakeReply(o.line)
		default:
			p.earlyOutput = &o
		}
	}
	return p.protocolErr
}

// advanceHandshakeTimeout counts one tick of the wait for a greeting's reply, and returns the trouble if that expires.
func (p *process) advanceHandshakeTimeout() *protocolError {
	if p.handshakeTimeout.Advance(pollInterval) {
		return p.explainHandshakeTimeout()
	}
	return nil
}

// explainHandshakeTimeout describes a timeout that has expired, with its likely cause. It may close the program's input.
func (p *process) explainHandshakeTimeout() *protocolError {
	text := fmt.Sprintf("did not answer %s within %v", p.getHandshakeRequest().Type, handshakeTimeLimit)
	if partialLine := p.partialLine.Load(); partialLine != nil {
		return &protocolError{cluster.Hung, text + "; it wrote this with no newline after it: " + *partialLine}
	}
	if p.skippedReply != "" {
		return &protocolError{cluster.Hung, fmt.Sprintf(`%s; the answer needs "in_reply_to": %d, and it wrote: %s`, text, p.handshakeReplyCount+1, formatExcerpt(p.skippedReply))}
	}
	_ = p.input.Close() // a program flushes its output when it exits
	if o, received := p.waitForOutput(p.newTimeout(time.Second)); received && o.protocolErr == nil {
		return &protocolError{cluster.Hung, text + "; it probably does not flush its standard output, since only after its input was closed did it write: " + formatExcerpt(o.body)}
	}
	return &protocolError{cluster.Hung, text + "; it must write each message as one line, and flush it"}
}
