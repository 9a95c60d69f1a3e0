package computation

import (
	"encoding/json/v2"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// parseClock reads a vector clock. Like ShiViz it accepts escaped quotes, which TLA+ traces have.
func parseClock(text string) (map[string]int32, error) {
	var clock map[string]int32
	err := json.Unmarshal([]byte(text), &clock)
	if err != nil {
		clock = nil
		err = json.Unmarshal([]byte(strings.ReplaceAll(text, `\"`, `"`)), &clock)
	}
	if err != nil {
		return nil, fmt.Errorf(`%.60q is not a vector clock such as {"a":2, "b":1}, with each host once`, text)
	}
	return clock, nil
}

// clockComponentPattern matches a host and its count, also in a clock that is cut off.
var clockComponentPattern = regexp.MustCompile(`[{,]\s*\\?"([^"\\]+)\\?"\s*:\s*(\d+)`)

// A skippedCount is a component of a clock on a line that the pattern does not match.
type skippedCount struct{ count, line int }

func (r *logReader) recordSkippedClock(text string, line int) {
	for _, match := range clockComponentPattern.FindAllStringSubmatch(text, -1) {
		host := match[1]
		count, _ := strconv.Atoi(match[2]) // an overflow gives the greatest int
		if count > r.skippedCounts[host].count {
			r.skippedCounts[host] = skippedCount{count, line}
		}
	}
}

// checkSkippedClocks refuses a log whose skipped lines count an event that the pattern did not find.
// A host's last events leave no gap in the clocks, and would be lost without notice.
func (r *logReader) checkSkippedClocks() error {
	for _, p := range r.listNodesByName() {
		name := r.Nodes[p].Name
		if skipped := r.skippedCounts[name]; skipped.count > len(r.entries[p]) {
			return fmt.Errorf("line %d: the pattern does not match this line, whose clock counts event %d of %s; correct the line or the pattern",
				skipped.line, skipped.count, name)
		}
	}
	return nil
}
