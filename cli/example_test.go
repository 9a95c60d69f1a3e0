package cli_test

import (
	"example.com/squall/cli"
	"example.com/squall/impls"
)

// This is the whole of a main function. It ends the program, so it has no output to compare.
func ExampleChaos() {
	cli.Chaos(impls.All()...) // or your own: cli.Chaos(mine.Algorithm())
}
