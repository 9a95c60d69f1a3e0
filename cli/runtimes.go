package cli

import (
	"example.com/squall/cluster"
	"example.com/squall/harness"
)

// Runtimes are ways to run that a program links in besides udp and sim, as in
//
//	cli.Runtimes{docker.Runtime{}}.Chaos(algorithms...)
type Runtimes []cluster.Runtime

// Chaos is [Chaos] with these runtimes too.
func (r Runtimes) Chaos(algorithms ...harness.Algorithm) {
	runMain((*app).newChaosCommand, algorithms, r...)
}

// Bench is [Bench] with these runtimes too.
func (r Runtimes) Bench(algorithms ...harness.Algorithm) {
	runMain((*app).newBenchCommand, algorithms, r...)
}
