package cluster

import (
	"fmt"
	"reflect"
	"unicode/utf8"

	"example.com/squall/node"
)

// maxMessageTextLength keeps a snapshot from filling the trace.
const maxMessageTextLength = 200

func formatMessage(typeName string, m node.Message) string {
	var text string
	if own, ok := m.(fmt.Stringer); ok {
		text = own.String()
	} else if reflect.TypeOf(m).Kind() == reflect.Struct {
		text = fmt.Sprintf("%s%+v", typeName, truncateSlices(reflect.ValueOf(m)))
	} else {
		text = fmt.Sprintf("%s(%+v)", typeName, truncateSlices(reflect.ValueOf(m)))
	}
	if len(text) <= maxMessageTextLength {
		return text
	}
	if runes := []rune(text[:min(len(text), (maxMessageTextLength+1)*utf8.UTFMax)]); len(runes) > maxMessageTextLength {
		return string(runes[:maxMessageTextLength]) + "..."
	}
	return text
}

// truncateSlices returns value with each slice, in it or in its nested structs, cut to maxMessageTextLength elements. Its text starts
// the same. Formatting megabytes that are then dropped would use enough of the step's CPU time to fail the node as hung.
func truncateSlices(value reflect.Value) reflect.Value {
	switch {
	case value.Type().Implements(reflect.TypeFor[fmt.Stringer]()):
	case value.Kind() == reflect.Slice && value.Len() > maxMessageTextLength:
		return value.Slice(0, maxMessageTextLength)
	case value.Kind() == reflect.Struct:
		truncated := reflect.New(value.Type()).Elem()
		truncated.Set(value)
		for i := range truncated.NumField() {
			if field := truncated.Field(i); field.CanSet() {
				field.Set(truncateSlices(field))
			}
		}
		return truncated
	}
	return value
}
