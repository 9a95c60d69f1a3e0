// Chaos is Squall's command, over ABD.
package main

import (
	"example.com/squall/cli"
	"example.com/squall/examples/abd"
)

func main() { cli.Chaos(abd.Algorithms()...) }
