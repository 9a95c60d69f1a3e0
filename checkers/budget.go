package checkers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/squall/internal/memlimit"
)

// The limits that a zero field of a [Budget] stands for.
const (
	DefaultTime   = time.Minute
	DefaultMemory = 1_000_000_000
)

// minBytesForMachineLimit keeps the verdict of a small search independent of the machine.
const minBytesForMachineLimit = 16 << 20

// A Budget bounds one check. Past it the verdict is Unknown. The zero Budget
// means [DefaultTime] and [DefaultMemory].
type Budget struct {
	Time time.Duration
	// Elapsed is the part of Time that an earlier attempt has used.
	Elapsed time.Duration
	// Memory is how many bytes a search may hold, beside the history itself
	// and tables that grow in step with it.
	Memory int64
}

// A BudgetTracker holds a check to its budget. It starts no timer: a search asks it
// every so often whether to go on.
type BudgetTracker struct {
	Budget
	ctx      context.Context
	deadline time.Time
}

// StartTracker starts the clock of a check, which also ends when ctx does.
func (b Budget) StartTracker(ctx context.Context) *BudgetTracker {
	b.Time, b.Memory = cmp.Or(b.Time, DefaultTime), cmp.Or(b.Memory, DefaultMemory)
	return &BudgetTracker{b, ctx, time.Now().Add(b.Time - b.Elapsed)}
}

// CheckLimits returns the reason why a search that holds this many bytes must stop, or nil.
func (m *BudgetTracker) CheckLimits(bytes int64) error {
	switch {
	case m.ctx.Err() != nil:
		return errors.New("the check was interrupted")
	case time.Until(m.deadline) <= 0:
		return fmt.Errorf("the time budget of %v ran out", m.Time)
	case bytes > m.Memory:
		return fmt.Errorf("the memory budget of %.4g MB ran out", float64(m.Memory)/1e6)
	case bytes > minBytesForMachineLimit && bytes > memlimit.Get().Bytes/2: // the other half is for garbage and the input
		return fmt.Errorf("the search needs more than half of %v", memlimit.Get())
	}
	return nil
}
