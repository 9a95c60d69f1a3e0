package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/squall/nemesis"
)

// imageFaults are those that an engine and a packet filter can make. A filter cannot delay or repeat.
var imageFaults = []nemesis.Kind{nemesis.Crash, nemesis.Pause, nemesis.Partition, nemesis.Loss}

func isUnsupportedByImages(kind nemesis.Kind) bool { return !slices.Contains(imageFaults, kind) }

// applyImageDefaults gives a program that names images its own defaults.
func (r *run) applyImageDefaults() error {
	for key, given := range map[string]bool{"latency": r.Latency.Mean > 0, "network": r.Network != nil} {
		if given {
			return r.newKeyError(key, errors.New("must be left out, as nothing delays the packets of an image"))
		}
	}
	const refusal = "an image cannot be given %s faults; it takes crash, pause, partition and loss"
	for _, kind := range r.Faults {
		if kind != nemesis.None && isUnsupportedByImages(kind) {
			return r.newKeyError("faults", fmt.Errorf(refusal, kind))
		}
	}
	for i, f := range r.Plan {
		if f.Kind != "" && isUnsupportedByImages(f.Kind) {
			return r.newKeyError(fmt.Sprintf("plan[%d]", i), fmt.Errorf(refusal, f.Kind))
		}
	}
	r.algorithm.Tolerates.Kinds = slices.DeleteFunc(slices.Clone(r.algorithm.Tolerates.Kinds), isUnsupportedByImages)
	r.On, r.Latency = cmp.Or(r.On, "docker"), nemesis.Delay{Shape: nemesis.Constant}
	return nil
}
