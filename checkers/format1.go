package checkers

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/squall/topology"
)

// This file is the only parser of explanations. Its patterns are frozen to the
// wording of format 1 (commit 60e99ce): do not update them when a message changes.

const format1CutHeading = "these states could have held together, as no chain of messages leads from the end of one to the start of another:"

type format1Patterns struct{ time, client, node, cutState, variablePart *regexp.Regexp }

var getFormat1Patterns = sync.OnceValue(func() format1Patterns {
	const duration = `((?:\d+h)?(?:\d+m)?\d+(?:\.\d+)?(?:ns|µs|ms|s))\b`
	return format1Patterns{
		time:         regexp.MustCompile(`\b` + duration + ` to ` + duration + `|\b(?i:at|since|from|until) ` + duration),
		client:       regexp.MustCompile(`client (\d+)[:', ]`),
		node:         regexp.MustCompile(`\bn\d+\b`),
		cutState:     regexp.MustCompile(`(?m)^  (\S+) (?:initially|at (\S+)): (.*)$`),
		variablePart: regexp.MustCompile(`\b(read|write|cas|null|and|or)\b|\S*\d\S*|[^\pL]`),
	}
})

// InferWitness derives a witness from text that has none: an explanation stored
// in format 1, or a message that a user's check or node wrote. A time counts if it
// follows "at", "since", "from" or "until", or is part of a range such as "3ms to 5ms".
func InferWitness(text string) Witness {
	witness := NewWitness(inferKind(text), inferNodes(text)...)
	for line := range strings.Lines(text) {
		times, startTimes := inferTimes(line)
		witness.Times = append(witness.Times, times...)
		witness.Operations = append(witness.Operations, inferOperations(line, startTimes)...)
	}
	witness.Cut = inferCut(text)
	return witness
}

// inferKind hashes the first line of text without its times, nodes, values and operation names.
func inferKind(text string) string {
	firstLine, _, _ := strings.Cut(text, "\n")
	constantPart := getFormat1Patterns().variablePart.ReplaceAllString(firstLine, "")
	return fmt.Sprintf("text-%08x", crc32.ChecksumIEEE([]byte(constantPart)))
}

func inferNodes(text string) (nodes []topology.ID) {
	for _, name := range getFormat1Patterns().node.FindAllString(text, -1) {
		var id topology.ID
		if id.UnmarshalText([]byte(name)) == nil {
			nodes = append(nodes, id)
		}
	}
	return nodes
}

// inferTimes returns all times in line, and those that do not end a range.
func inferTimes(line string) (times, startTimes []time.Duration) {
	const rangeEndGroup = 2
	for _, match := range getFormat1Patterns().time.FindAllStringSubmatch(line, -1) {
		for group := 1; group < len(match); group++ {
			at, err := time.ParseDuration(match[group])
			if err != nil {
				continue
			}
			times = append(times, at)
			if group != rangeEndGroup {
				startTimes = append(startTimes, at)
			}
		}
	}
	return times, startTimes
}

// inferOperations pairs each client in line with each of callTimes.
func inferOperations(line string, callTimes []time.Duration) (operations []Operation) {
	for _, match := range getFormat1Patterns().client.FindAllStringSubmatch(line, -1) {
		process, err := strconv.Atoi(match[1])
		if err != nil {
			continue
		}
		for _, callTime := range callTimes {
			operations = append(operations, Operation{Process: process, CallTime: callTime})
		}
	}
	return operations
}

func inferCut(text string) (cut []NodeState) {
	_, lines, _ := strings.Cut(text, format1CutHeading)
	for _, match := range getFormat1Patterns().cutState.FindAllStringSubmatch(lines, -1) {
		state := NodeState{Initial: match[2] == "", Variables: match[3]}
		state.StartTime, _ = time.ParseDuration(match[2]) // 0 for an initial state
		if state.Node.UnmarshalText([]byte(match[1])) == nil {
			cut = append(cut, state)
		}
	}
	return cut
}
