package strictyaml

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

func decodeScalar(n *yaml.Node, v reflect.Value) error {
	text := n.Value
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return errors.New("YAML reads a leading ! as a tag; put the value in quotes")
	}
	if n.Kind == yaml.SequenceNode && v.Kind() == reflect.String {
		// A string that holds a list, such as "1,8,3", may be written as one.
		var items []string
		if n.Decode(&items) != nil {
			return errors.New("must be one value, or a list of plain values")
		}
		text = strings.Join(items, ",")
	} else if n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode {
		return errors.New("YAML reads a leading {{ as keys with values; put the template in quotes")
	} else if n.Kind != yaml.ScalarNode {
		return errors.New("must be one value")
	}
	switch target := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	case *time.Duration:
		var err error
		if *target, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", ""))); err != nil {
			return fmt.Errorf("%q is not a duration; give it a unit, as in 250ms or 2s", text)
		}
		return nil
	}
	if v.Kind() == reflect.String {
		v.SetString(strings.TrimSpace(text))
		return nil
	}
	return parseNumberOrBool(strings.TrimSpace(text), v)
}

// boolValues has the spellings of YAML 1.1, in lower case.
var boolValues = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

// parseNumberOrBool stores text in target, whether or not it was quoted.
func parseNumberOrBool(text string, target reflect.Value) error {
	if target.Kind() == reflect.Bool {
		value, known := boolValues[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("%q is not true or false", text)
		}
		target.SetBool(value)
		return nil
	}
	digits := strings.ReplaceAll(text, "_", "")
	if target.CanFloat() {
		value, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("%q is not a number, such as 0.25", text)
		}
		target.SetFloat(value)
		return nil
	}
	if !parseInteger(digits, target) {
		return fmt.Errorf("%q is not a whole number that fits here", text)
	}
	return nil
}

// parseInteger reports whether digits is an integer that fits target. As in YAML 1.2, "010" is ten.
func parseInteger(digits string, target reflect.Value) bool {
	base := 10
	if strings.ContainsAny(digits, "xXoObB") {
		base = 0 // from the prefix
	}
	if target.CanUint() {
		value, err := strconv.ParseUint(strings.TrimPrefix(digits, "+"), base, target.Type().Bits())
		target.SetUint(value)
		return err == nil
	}
	value, err := strconv.ParseInt(digits, base, target.Type().Bits())
	target.SetInt(value)
	return err == nil
}
