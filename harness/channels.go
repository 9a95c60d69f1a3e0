package harness

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/squall/internal/suggest"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/node/link"
)

// What a scenario's nodes stand on.
const (
	LayeredChannels = "layers" // the algorithm's own link layers: the default
	IdealChannels   = "ideal"  // the channel that those layers declare that they give
)

// channelBreakingFaults are the faults that a link layer hides by sending again, which an ideal channel never does.
var channelBreakingFaults = []nemesis.Kind{nemesis.Partition, nemesis.Loss, nemesis.Duplicate, nemesis.Custom}

// resolveChannels gives the run its own copy of the algorithm, if that is to stand on ideal channels.
func (r *run) resolveChannels() error {
	r.Channels = strings.ToLower(r.Channels)
	switch r.Channels {
	case "", LayeredChannels:
		return nil
	case IdealChannels:
	default:
		return r.newKeyError("channels", suggest.NewUnknownNameError("kind of channel", r.Channels, []string{LayeredChannels, IdealChannels}))
	}
	if r.runtime != nil {
		return r.newKeyError("channels", errors.New("only the simulator has ideal channels; add \"on: sim\""))
	}
	a := *r.algorithm
	a.Layers, r.idealChannel = link.Idealize(a.Layers)
	if r.idealChannel != node.Unreliable {
		a.Tolerates.Kinds = slices.DeleteFunc(slices.Clone(a.Tolerates.Kinds), func(k nemesis.Kind) bool { return slices.Contains(channelBreakingFaults, k) })
	}
	r.algorithm = &a
	return nil
}

// findModelViolation says how the strikes go beyond the algorithm's model or its channels, or returns "".
func (r *run) findModelViolation(strikes []nemesis.InjectedFault) string {
	if r.idealChannel != node.Unreliable {
		all := strikes
		// Even an ideal channel loses what a node was still sending when it crashed.
		strikes = slices.DeleteFunc(slices.Clone(all), func(loss nemesis.InjectedFault) bool {
			return loss.Kind == nemesis.Loss && len(loss.Nodes) == 1 && len(loss.To) > 0 && slices.ContainsFunc(all, func(s nemesis.InjectedFault) bool {
				return s.Kind == nemesis.Crash && s.AffectsNode(loss.Nodes[0]) && s.Start >= loss.End
			})
		})
		if i := slices.IndexFunc(strikes, func(s nemesis.InjectedFault) bool { return slices.Contains(channelBreakingFaults, s.Kind) }); i >= 0 {
			return fmt.Sprintf("it stands on ideal channels here, and those do not survive %s faults", strikes[i].Kind)
		}
	}
	return r.algorithm.Tolerates.FindViolation(strikes, r.Nodes)
}
