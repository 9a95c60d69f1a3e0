package ordering

import (
	"example.com/squall/checkers"
	"example.com/squall/trace"
)

// CheckFIFO checks that the messages from one node to another were received in the
// order sent. It takes linear time.
func CheckFIFO(t trace.Trace) checkers.Result {
	return nameByID.FIFO(t)
}

// FIFO is the function [CheckFIFO], with nodes named by nameOf.
func (nameOf NodeNamer) FIFO(t trace.Trace) checkers.Result {
	const name = "fifo"
	f := newMessageIndex(t, nameOf)
	last := map[[2]int32]*message{}
	for i := range f.messages {
		m := &f.messages[i]
		channel := [2]int32{m.from, m.to}
		if earlier := last[channel]; earlier != nil && earlier.received > m.received {
			witness := f.newWitness("overtaken-message", earlier, m)
			return checkers.Failed(name, "%s was overtaken by the later %s", f.describeMessage(earlier), f.describeMessage(m)).WithWitness(witness)
		}
		last[channel] = m
	}
	return f.buildPassResult(name)
}
