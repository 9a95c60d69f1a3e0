package programs

import (
	"encoding/json/v2"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/squall/harness"
	"example.com/squall/node/wire"
)

// The options of every program.
const (
	ArgsOption  = "args"
	NamesOption = "names"
)

var programOptions = []harness.Option{
	{Name: ArgsOption, Help: "the program's arguments: words, or a JSON list of strings"},
	{Name: NamesOption, PerNode: true, Help: "what the nodes are called, if not n0, n1 and so on"},
}

func newOptionError(option, format string, args ...any) error {
	return &harness.KeyError{Key: "set." + option, Err: fmt.Errorf(format, args...)}
}

func parseArguments(text string) (args []string, err error) {
	if !strings.HasPrefix(text, "[") {
		return strings.Fields(text), nil
	}
	if json.Unmarshal([]byte(text), &args) != nil {
		return nil, newOptionError(ArgsOption, "%s is not a JSON list of strings", text)
	}
	return args, nil
}

// A name also names a file, and stands in JSON as it is.
var nodeNamePattern = regexp.MustCompile(`^\w[\w.-]{0,63}$`)

func parseNames(list string, nodes int) (wire.Names, error) {
	given := wire.Names(strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",; ", r) }))
	for i, name := range given {
		switch {
		case !nodeNamePattern.MatchString(name):
			return nil, newOptionError(NamesOption, "%q is no name for a node; use up to 64 letters, digits, dots and dashes", name)
		case name[0] == 'c':
			return nil, newOptionError(NamesOption, "%s cannot be a node, as a name that starts with c is a client's", name)
		case name == wire.Host || slices.Contains(wire.Services, name):
			return nil, newOptionError(NamesOption, "%s cannot be a node, as it is a service", name)
		case slices.Contains(given[:i], name):
			return nil, newOptionError(NamesOption, "%s is listed twice", name)
		}
	}
	if len(given) == 0 {
		return wire.Numbered(nodes), nil
	}
	return given, nil
}
