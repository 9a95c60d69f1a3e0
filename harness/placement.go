package harness

import (
	"maps"
	"time"

	"example.com/squall/nemesis"
)

// A Placement is what an algorithm has made of its graph and options.
type Placement struct {
	// Groups take the place of the model's bound on faulty nodes.
	Groups []nemesis.Group
	// MaxCompletionTime is the longest that its own timetable can take. The run waits for that.
	MaxCompletionTime time.Duration
	// Options are settled now. Configure gets them, and they are stored with the
	// run, so that neither a node nor a replay has to work them out again.
	Options map[string]string
}

// resolvePlacement gives the run its own copy of the algorithm, with the model that fits its graph.
func (r *run) resolvePlacement(config Config) error {
	if r.algorithm.Place == nil {
		return nil
	}
	placement, err := r.algorithm.Place(config)
	if err != nil {
		return r.attributeErrorToKey("set", err)
	}
	a, total := *r.algorithm, 0
	for _, g := range placement.Groups {
		total += g.Faulty
	}
	a.Tolerates.Groups = placement.Groups
	if len(placement.Groups) > 0 {
		a.Tolerates.Faulty.Of = nemesis.AtMost(total).Of
	}
	set := map[string]string{}
	maps.Copy(set, r.Set)
	maps.Copy(set, placement.Options)
	maps.Copy(config.Options, placement.Options)
	r.algorithm, r.Set, r.faultFreeDuration = &a, set, max(r.faultFreeDuration, placement.MaxCompletionTime)
	return nil
}
