// Package suggest words the error for a name that does not exist.
package suggest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// A longer list or name would not fit in an error of one or two lines.
const (
	maxListed     = 12
	maxNameLength = 200
)

// NewUnknownNameError returns an error that names the kind of thing, the wrong name, and
// the right name nearest to it.
func NewUnknownNameError(kind, name string, known []string) error {
	if shown := fmt.Sprintf("%.*s", maxNameLength, name); len(shown) < len(name) {
		name = shown + "..."
	}
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none", kind, name)
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return computeDistance(name, a) - computeDistance(name, b) })
	if computeDistance(name, nearest) > max(2, utf8.RuneCountInString(name)/3) && len(known) <= maxListed {
		return fmt.Errorf("unknown %s %q; use one of: %s", kind, name, strings.Join(known, ", "))
	}
	return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, nearest)
}

// computeDistance counts edits, but takes "raft" to be close to "kv/raft".
func computeDistance(typed, known string) int {
	typed, known = strings.ToLower(typed), strings.ToLower(known)
	edits := levenshtein.ComputeDistance(typed, known)
	if len(typed) > 2 && strings.Contains(known, typed) {
		return min(edits, 2)
	}
	return edits
}

// IsTypo reports whether a word is what a hand makes of a known one: after the first letter, one
// is added, dropped or changed, or some are swapped.
func IsTypo(typed, known string) bool {
	if typed == "" || typed[0] != known[0] || len(typed) > len(known)+1 || len(typed) < len(known)-1 {
		return false
	}
	letters := func(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
	return levenshtein.ComputeDistance(typed, known) == 1 || typed != known && slices.Equal(letters(typed), letters(known))
}
