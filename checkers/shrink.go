package checkers

// ShrinkWitness cuts ever shorter ranges out of a witness while it stays bad. The
// function without may keep what the rest depends on, and drop what it does not.
func ShrinkWitness[T any](witness []T, without func(witness []T, from, to int) []T, isBad func([]T) bool) []T {
	for size := (len(witness) + 1) / 2; size > 0; size /= 2 {
		for to := len(witness); to > 0; to = min(to-size, len(witness)) {
			if rest := without(witness, max(to-size, 0), to); len(rest) < len(witness) && isBad(rest) {
				witness = rest
			}
		}
	}
	return witness
}
