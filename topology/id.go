// Package topology names the nodes of a cluster and says who is linked to whom.
package topology

import (
	"fmt"
	"strconv"
	"strings"
)

// An ID names a node or a client. The n nodes of a cluster are 0 to n-1, so an
// ID can index a slice; clients are negative.
type ID int32

// Client returns the ID of the k-th client, counted from 0.
func Client(k int) ID { return ID(-1 - k) }

// IsClient reports whether id names a client.
func (id ID) IsClient() bool { return id < 0 }

// Index returns the number of a node or client among its own kind.
func (id ID) Index() int {
	if id.IsClient() {
		return int(-1 - id)
	}
	return int(id)
}

// String returns "n3" for a node and "c3" for a client.
func (id ID) String() string {
	if id.IsClient() {
		return "c" + strconv.Itoa(id.Index())
	}
	return "n" + strconv.Itoa(id.Index())
}

// MarshalText writes the same as String.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads "n3", "c3", or a bare 3 for a node.
func (id *ID) UnmarshalText(text []byte) error {
	digits, client := strings.CutPrefix(strings.ToLower(string(text)), "c")
	if !client {
		digits = strings.TrimPrefix(digits, "n")
	}
	k, err := strconv.ParseUint(digits, 10, 30)
	if err != nil {
		return fmt.Errorf("%q is not a node; write n0, n1 and so on", text)
	}
	*id = ID(k)
	if client {
		*id = Client(int(k))
	}
	return nil
}

// Nodes returns the IDs of a cluster of n nodes.
func Nodes(n int) []ID {
	ids := make([]ID, n)
	for i := range ids {
		ids[i] = ID(i)
	}
	return ids
}

// FormatIDs words a list of IDs as "n0, n1 and n2", and a long one by its start.
func FormatIDs(ids []ID) string { return ListNames(ids, ID.String) }

// ListNames is [FormatIDs], with each ID formatted by nameOf.
func ListNames(ids []ID, nameOf func(ID) string) string {
	const long, shown = 10, 4
	if len(ids) >= long {
		var names []string
		for _, id := range ids[:shown] {
			names = append(names, nameOf(id))
		}
		return fmt.Sprintf("%s and %d others", strings.Join(names, ", "), len(ids)-shown)
	}
	var text strings.Builder
	for i, id := range ids {
		switch {
		case i == 0:
		case i == len(ids)-1:
			text.WriteString(" and ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(nameOf(id))
	}
	return text.String()
}
