package harness

import (
	"cmp"
	"errors"
	"path/filepath"
	"time"

	"example.com/squall/nemesis"
)

// LoadNetwork returns the preset of that name, or else the network in that file. A relative path starts from dir.
func LoadNetwork(name, dir string) (*nemesis.Network, error) {
	return loadPresetOrFile("network", name, dir, nemesis.Presets, func(n *nemesis.Network) *string { return &n.Name }, validateNetwork)
}

func validateNetwork(n *nemesis.Network) (key string, err error) {
	if wrong, ok := errors.AsType[*nemesis.FieldError](n.Validate()); ok {
		return wrong.Key, wrong.Err
	}
	return "", nil
}

// resolveNetwork puts the network itself in the place of its name, so that a stored run needs no other file.
func (r *run) resolveNetwork() (err error) {
	if r.Network == nil {
		return nil
	}
	if r.Network.IsNameOnly() {
		if r.Network, err = LoadNetwork(r.Network.Name, filepath.Dir(r.file)); err != nil {
			return r.newKeyError("network", err)
		}
	}
	if key, err := validateNetwork(r.Network); err != nil {
		return r.newKeyError("network."+key, err)
	}
	if r.Latency.IsZero() {
		r.Latency = nemesis.Delay{Shape: nemesis.Constant} // none, besides the network's
	}
	return nil
}

// DurationFor returns the workload's duration or, where messages are so slow
// that its clients would hardly be served by then, a longer one.
func (a *Algorithm) DurationFor(delay time.Duration) time.Duration {
	usual := cmp.Or(a.Workload.Duration, defaultDuration)
	if a.Workload.Clients == nil {
		return usual
	}
	return min(max(usual, (200*delay).Truncate(time.Second)), maxDuration)
}

// computeMeanDelay is that of a message on the slowest link, of a sync on a modelled
// disk, and of a step for each peer's answer. Timeouts scale with it.
func (r *run) computeMeanDelay() time.Duration {
	local := r.syncDuration + r.CPU.ComputeCost(cmp.Or(r.Nodes, r.algorithm.Sizes.Default, defaultNodes), 0)
	if r.Network == nil {
		return r.Latency.Mean + local
	}
	return r.Latency.Mean + local + r.Network.MaxOneWayDelay() + r.Network.Jitter.Mean
}

// computeMaxDelay is what a message takes at most, if it meets no fault and no queue.
func (r *run) computeMaxDelay() time.Duration {
	if r.Network == nil {
		return r.Latency.UpperBound()
	}
	return r.Latency.UpperBound() + r.Network.MaxOneWayDelay() + r.Network.Jitter.UpperBound()
}
