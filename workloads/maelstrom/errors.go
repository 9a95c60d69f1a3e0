package maelstrom

import (
	"cmp"
	"encoding/json/v2"
	"strconv"
	"strings"

	"example.com/squall/history"
)

// The error codes that the services give.
const (
	notSupported       = 10
	malformedRequest   = 12
	keyDoesNotExist    = 20
	preconditionFailed = 22
)

// errorNames has Maelstrom's definite errors: those which promise that the request had no effect.
var errorNames = map[int]string{
	1: "node-not-found", notSupported: "not-supported", 11: "temporarily-unavailable", malformedRequest: "malformed-request", 14: "abort",
	keyDoesNotExist: "key-does-not-exist", 21: "key-already-exists", preconditionFailed: "precondition-failed", 30: "txn-conflict",
}

var indefiniteNames = map[int]string{0: "timeout", 13: "crash"}

// The failures that a client finds by itself.
const (
	timedOut       = "net-timeout"
	malformedReply = "malformed-reply"
)

// A failure is why an operation did not succeed. It is the value of a fail or an info.
type failure struct{ name, text string }

type failureJSON struct {
	Error [2]string `json:"error"`
}

func (f failure) toValue() history.Value { return encodeValue(failureJSON{[2]string{f.name, f.text}}) }

func parseFailure(e *history.Event) failure {
	var f failureJSON
	if e.Type == history.Invoke || e.Type == history.OK || json.Unmarshal([]byte(e.Value), &f) != nil {
		return failure{}
	}
	return failure{f.Error[0], f.Error[1]}
}

func (f failure) String() string {
	if f.text == "" {
		return f.name
	}
	return f.name + " (" + strconv.Quote(f.text) + ")"
}

// readError reads the body of an error. Any code that is not known to be definite leaves the outcome open.
func readError(body history.Fields) (failure, history.Type) {
	const longestText = 200
	var text string
	if raw := body.Get("text"); !raw.IsNull() && json.Unmarshal([]byte(raw), &text) != nil {
		text = string(raw)
	}
	text = strings.ToValidUTF8(text[:min(len(text), longestText)], "")
	rawCode := cmp.Or(body.Get("code"), "0") // Maelstrom's Go library leaves out a code of 0
	code, err := strconv.Atoi(string(rawCode))
	if err != nil {
		return failure{"error", strings.TrimSpace("the code " + rawCode.Truncated() + " is not an integer. " + text)}, history.Info
	}
	if name, definite := errorNames[code]; definite {
		return failure{name, text}, history.Fail
	}
	return failure{cmp.Or(indefiniteNames[code], "error-"+strconv.Itoa(code)), text}, history.Info
}
