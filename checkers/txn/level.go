package txn

import (
	"slices"
	"strings"

	"example.com/squall/internal/suggest"
)

// A Level is a consistency model. Each forbids all that those before it forbid.
type Level int8

// The levels, weakest first.
const (
	ReadUncommitted Level = iota
	ReadCommitted
	SnapshotIsolation
	Serializable
	StrictSerializable
)

var levelNames = []string{"read-uncommitted", "read-committed", "snapshot-isolation", "serializable", "strict-serializable"}

func (l Level) String() string { return levelNames[l] }

// ParseLevel reads a level's name in any letter case. Elle's other name for the strongest is accepted too.
func ParseLevel(name string) (Level, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == "strong-serializable" {
		return StrictSerializable, nil
	}
	i := slices.Index(levelNames, name)
	if i < 0 {
		return 0, suggest.NewUnknownNameError("consistency model", name, levelNames)
	}
	return Level(i), nil
}
