//go:build !linux || portable

package child

// KillDescendantsOnExit does nothing here.
func KillDescendantsOnExit() {}

func listDescendants(int) []int { return nil }
