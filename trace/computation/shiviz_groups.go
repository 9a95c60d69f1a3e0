package computation

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/squall/trace"
)

// valueParsers are tried in turn on all that a group has matched.
var valueParsers = []func(string) (any, error){
	func(text string) (any, error) {
		number, err := trace.ParseNumber(text)
		if _, isLarge := number.(trace.LargeInteger); isLarge {
			return nil, strconv.ErrRange // as strings, such values still compare exactly
		}
		if f, isFloat := number.(float64); isFloat && (math.IsNaN(f) || math.IsInf(f, 0)) {
			return nil, errors.ErrUnsupported
		}
		return number, err
	},
	func(text string) (any, error) {
		if word := strings.ToLower(text); word == "true" || word == "false" {
			return word == "true", nil
		}
		return nil, errors.ErrUnsupported
	},
	func(text string) (any, error) { return text, nil },
}

// selectGroupParsers gives each group that is a variable the first type that fits all its values.
func (r *logReader) selectGroupParsers() []func(string) (any, error) {
	parsers := make([]func(string) (any, error), r.pattern.NumSubexp()+1)
	for group, name := range r.pattern.SubexpNames() {
		if slices.Contains([]string{"", "host", "clock", "event"}, name) {
			continue
		}
		parsers[group] = valueParsers[slices.IndexFunc(valueParsers, func(parse func(string) (any, error)) bool {
			return !slices.ContainsFunc(r.entries, func(entries []entry) bool {
				return slices.ContainsFunc(entries, func(e entry) bool {
					_, err := parse(e.groups[group])
					return err != nil && e.groups[group] != ""
				})
			})
		})]
	}
	return parsers
}
