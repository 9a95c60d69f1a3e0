package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
)

var encodeOptions = json.JoinOptions(
	json.Deterministic(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true),
)

// Encode returns the JSON of value, with map keys in order. It panics if value has no JSON encoding.
func Encode[T any](value T) jsontext.Value {
	text, err := json.Marshal(&value, encodeOptions)
	if err != nil {
		panic(fmt.Sprintf("cannot encode a %T as JSON: %v", value, err))
	}
	return text
}
