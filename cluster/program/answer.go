package program

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"
)

// answerOptions allows invalid UTF-8, as "error" may quote a server's raw bytes.
var answerOptions = json.JoinOptions(json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))

// parseAnswer is strict, since a misspelt key would otherwise read as a lost value and frame the server.
func parseAnswer(line string, op Op) (answer Answer, err error) {
	var fields struct {
		Type, Error string
		Value       jsontext.Value
		Mismatch    bool
	}
	if err := json.Unmarshal([]byte(line), &fields, answerOptions); err != nil {
		if fieldError, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
			err = fmt.Errorf("unknown field %q", fieldError.JSONPointer.LastToken())
		} else if ok {
			err = errors.New(`it must be an object, with strings as "type" and "error" and a boolean as "mismatch"`)
		}
		return answer, clientError{fmt.Errorf(`%w; an answer is like {"type": "ok", "value": 3}`, err)}
	}
	switch strings.ToLower(fields.Type) {
	case "ok":
	case "fail":
		return answer, fmt.Errorf("%w: %s", ErrRefused, fields.Error)
	case "info":
		return answer, errors.New("the client does not know: " + fields.Error)
	default:
		return answer, clientError{errors.New(`its "type" must be ok, fail or info`)}
	}
	answer.Mismatch = fields.Mismatch
	switch {
	case fields.Value == nil && (op.F == "read" || fields.Mismatch):
		return answer, clientError{errors.New(`it needs the "value" that was found, or null`)}
	case fields.Value != nil && !parseAnswerValue(fields.Value, &answer):
		return answer, clientError{errors.New(`its "value" must be a whole number, a list of them, or null`)}
	default:
		return answer, nil
	}
}

// parseAnswerValue stores value in answer, and reports whether it is null, an integer or a list of integers.
func parseAnswerValue(value jsontext.Value, answer *Answer) bool {
	if value.Kind() != '[' {
		return json.Unmarshal(value, &answer.Value) == nil
	}
	// A null element would be decoded as 0.
	return json.Unmarshal(value, &answer.Values) == nil && !bytes.Contains(value, []byte("null"))
}
