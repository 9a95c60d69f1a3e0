package les

import (
	"example.com/squall/harness"
	"example.com/squall/node/rounds"
)

// Flaws returns the flawed variants.
func Flaws() []harness.Algorithm {
	printed := Algorithm().Flawed("printed-halt", "Only the leader passes the halt on, so it stops at the leader's successor.")
	printed.Configure = rules{shouldForwardHalt: func(leader bool) bool { return leader }}.configure

	early := Algorithm().Flawed("early-pulse", "The synchronizer does not wait for acknowledgements, so a message can miss its round.")
	// It has no last pulse, so that a late message shows as a late leader.
	early = early.InRounds(func(int) rounds.Plan { return rounds.Plan{Safe: func(int) bool { return true }} })
	early.Sizes.Min = 2
	return []harness.Algorithm{printed, early}
}
