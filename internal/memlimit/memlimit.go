// Package memlimit finds how much memory the process may use, and turns running out of it into an
// error. By itself Go's runtime prints every stack and exits with 2, or the kernel kills the process.
package memlimit

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"sync"
)

// A Limit is a bound on the memory of the process.
type Limit struct {
	Bytes  int64
	Source string // such as "ulimit -v"; empty if no bound is known
}

func (l Limit) String() string {
	if l.Source == "" {
		return "the available memory"
	}
	return fmt.Sprintf("the %d MB available (%s)", l.Bytes/1e6, l.Source)
}

func findLowest(limits []Limit) Limit {
	return slices.MinFunc(append(limits, Limit{Bytes: math.MaxInt64}), func(a, b Limit) int { return cmp.Compare(a.Bytes, b.Bytes) })
}

var getLowest = sync.OnceValue(func() Limit { return findLowest(slices.Concat(readAllocationLimits(), readResidentLimits())) })

// Get returns the lowest limit, as it was at the first call. Only on Linux is any known.
func Get() Limit { return getLowest() }

// HasAllocationLimit reports whether a resource limit makes allocations fail, which only [Supervise] can report.
func HasAllocationLimit() bool { return len(readAllocationLimits()) > 0 }

// LimitHeap makes the garbage collector keep the process below its limit where it can, unless GOMEMLIMIT is set.
func LimitHeap() {
	if limit := Get(); limit.Source != "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit.Bytes / 4 * 3)
	}
}
