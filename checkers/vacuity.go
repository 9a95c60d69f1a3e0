package checkers

// NewNoSuccessResult is the verdict on a history in which, of this many operations,
// none succeeded. Nothing in it can be wrong, so it proves nothing.
func NewNoSuccessResult(name string, operations int) Result {
	if operations == 0 {
		return Undecided(name, "the history has no operations")
	}
	return Undecided(name, "no operation succeeded, of %d called", operations)
}

// NewNoObservationResult is the verdict on a history in which only writes succeeded. Any order of those is legal.
func NewNoObservationResult(name string) Result {
	return Undecided(name, "nothing was observed: only operations that write succeeded, and none that returns the state")
}
