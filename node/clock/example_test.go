package clock_test

import (
	"fmt"

	"example.com/squall/node/clock"
)

// Node 0 sends a message to node 1, while node 2 works alone.
func ExampleEventVector() {
	sender, receiver, loner := clock.NewEventVector(0, 3), clock.NewEventVector(1, 3), clock.NewEventVector(2, 3)
	stamp := sender.Send()
	receiver.Receive(stamp)
	loner.Tick()

	fmt.Println(stamp, "before", receiver.Now(), stamp.Before(receiver.Now()))
	fmt.Println(stamp, "concurrent with", loner.Now(), stamp.Concurrent(loner.Now()))
	// Output:
	// [1 0 0] before [1 2 0] true
	// [1 0 0] concurrent with [0 0 2] true
}
