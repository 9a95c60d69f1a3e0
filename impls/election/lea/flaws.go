package lea

import "example.com/squall/harness"

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	noHalt := Algorithm().Flawed("no-halt", "The halt is not passed on, so the rest of the ring waits for ever.")
	noHalt.Configure = rules{shouldForwardHalt: func(bool) bool { return false }}.configure
	return []harness.Algorithm{noHalt}
}
