package multicomplex

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"example.com/squall/harness"
	"example.com/squall/impls/agree/eig"
	"example.com/squall/nemesis"
	"example.com/squall/placement/complexes"
)

const (
	wantOption    = "want"
	betweenOption = "between"
	layoutOption  = "layout"

	// searchStepLimit is a few seconds' worth. It counts steps so that every machine finds the same complexes.
	searchStepLimit = 2_000_000
)

// A system is a graph with its complexes found.
type system struct {
	harness.Placement
	schedule *routingSchedule
}

// systemCache remembers the last few, since a hunt asks for the same ones in every run.
type systemCache struct {
	rules   rules
	mutex   sync.Mutex
	entries map[[4]string]system
}

func (s *systemCache) get(c harness.Config) (system, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := [4]string{string(c.Graph.ToShape()), c.Options[wantOption], c.Options[betweenOption], c.Options[layoutOption]}
	if known, ok := s.entries[key]; ok {
		return known, nil
	}
	built, err := s.rules.buildSystem(c)
	if err != nil {
		return built, err
	}
	if s.entries == nil || len(s.entries) > 32 {
		s.entries = map[[4]string]system{}
	}
	s.entries[key] = built
	return built, nil
}

func (r rules) buildSystem(c harness.Config) (system, error) {
	problem, err := parseProblem(c)
	if err != nil {
		return system{}, err
	}
	layout, err := resolveLayout(problem, c.Options[layoutOption])
	if err != nil {
		return system{}, err
	}
	placement, err := complexes.RealizeLayout(problem, layout, searchStepLimit)
	if err != nil {
		return system{}, newOptionError(layoutOption, fmt.Errorf("the layout does not fit the graph and what is wanted: %w", err))
	}
	var s system
	var bytes float64
	for i := range placement.Complexes {
		c := newAgreementState(&placement.Complexes[i])
		s.Groups = append(s.Groups, nemesis.Group{Name: fmt.Sprint("complex ", i+1), Nodes: c.Members(), Faulty: c.M})
		bytes += eig.EstimateTreeBytes(len(c.Main), c.M+1, len(c.owners))
		if bytes > eig.MaxBytes {
			return s, newOptionError(wantOption, fmt.Errorf("with tolerance %d and %d relays in complex %d, the trees would take %.4g MiB, and %d are allowed; want less",
				c.M, len(c.Relays), i+1, bytes/(1<<20), eig.MaxBytes>>20))
		}
	}
	if medium := placement.Medium; medium != nil {
		s.Groups = append(s.Groups, nemesis.Group{Name: "the links", Nodes: medium.Carriers, Faulty: min(medium.B, len(medium.Carriers))})
	}
	s.schedule = r.buildRoutingSchedule(c.Nodes, placement)
	s.MaxCompletionTime, s.Options = s.schedule.getDeadline(len(s.schedule.stages)-1), map[string]string{layoutOption: layout.String()}
	return s, nil
}

func newOptionError(name string, err error) error {
	return &harness.KeyError{Key: "set." + name, Err: err}
}

func parseProblem(c harness.Config) (complexes.Problem, error) {
	p := complexes.Problem{Graph: c.Graph}
	for text := range strings.FieldsSeq(strings.NewReplacer(",", " ", ";", " ").Replace(c.Options[wantOption])) {
		want, err := complexes.ParseRange(text)
		if err != nil {
			return p, newOptionError(wantOption, err)
		}
		p.Want = append(p.Want, want)
	}
	text, several := c.Options[betweenOption]
	if several != (len(p.Want) > 1) || len(p.Want) == 0 {
		return p, newOptionError(wantOption, fmt.Errorf("agree/complex wants one range, and agree/multi-complex two or more, as in want=1..2,1; this is %d", len(p.Want)))
	}
	if several {
		between, err := complexes.ParseRange(text)
		p.Between = &between
		if err != nil {
			return p, newOptionError(betweenOption, err)
		}
	}
	return p, nil
}

// resolveLayout reads the layout that is given, or else searches. Any that it finds will do, even if a better one is not ruled out.
func resolveLayout(p complexes.Problem, given string) (complexes.Layout, error) {
	if given != "" {
		layout, err := complexes.ParseLayout(given)
		if err != nil {
			return nil, newOptionError(layoutOption, err)
		}
		return layout, nil
	}
	result, err := complexes.Solve(context.Background(), p, complexes.Options{Steps: searchStepLimit})
	switch {
	case err != nil:
	case result.Placement != nil:
		return complexes.BuildMaximalLayout(p, result.Placement), nil
	case result.UndecidedReason != "":
		err = errors.New(result.UndecidedReason + "\n\"bench complexes\" can search for longer, and prints the run for what it finds")
	default:
		err = errors.New(result.InfeasibilityReasons[0] + "\n\"bench complexes\" says more about what is lacking")
	}
	return nil, &harness.KeyError{Key: "topology", Err: err}
}
