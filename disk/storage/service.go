package storage

import (
	"fmt"
	"strings"
	"time"

	"example.com/squall/queueing"
)

// A Service is a distribution of times: one of the shapes, by its mean. A plain time is a constant.
type Service struct {
	Constant         *time.Duration  `yaml:"constant,omitempty"`
	Exponential      *time.Duration  `yaml:"exponential,omitempty"`
	Erlang           *time.Duration  `yaml:"erlang,omitempty"`
	Hyperexponential *time.Duration  `yaml:"hyperexponential,omitempty"`
	LogNormal        *time.Duration  `yaml:"lognormal,omitempty"`
	Empirical        []time.Duration `yaml:"empirical,omitempty"`

	Stages int      `yaml:"stages,omitempty"` // of an Erlang distribution
	CV     *float64 `yaml:"cv,omitempty"`     // the standard deviation over the mean, of the two after it
}

// UnmarshalText reads a constant.
func (s *Service) UnmarshalText(text []byte) error {
	t, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil {
		return fmt.Errorf("%q is not a time or a distribution; give it a unit, as in 50us or {exponential: 50us}", text)
	}
	*s = Service{Constant: &t}
	return nil
}

// toSeconds gives the same on every processor, which [time.Duration.Seconds] is not promised to.
func toSeconds(t time.Duration) float64 { return float64(t) / 1e9 }

// toDistribution is no time for a service that was left out.
func (s *Service) toDistribution() queueing.Distribution {
	switch {
	case s.Constant != nil:
		return queueing.Constant(toSeconds(*s.Constant))
	case s.Exponential != nil:
		return queueing.Exponential(toSeconds(*s.Exponential))
	case s.Erlang != nil:
		return queueing.Erlang{Mean: toSeconds(*s.Erlang), Stages: s.Stages}
	case s.Hyperexponential != nil:
		return queueing.Hyperexponential{Mean: toSeconds(*s.Hyperexponential), CV: *s.CV}
	case s.LogNormal != nil:
		return queueing.LogNormal{Mean: toSeconds(*s.LogNormal), CV: *s.CV}
	case len(s.Empirical) > 0:
		var times queueing.Empirical
		for _, t := range s.Empirical {
			times = append(times, toSeconds(t))
		}
		return times
	default:
		return queueing.Constant(0)
	}
}

func (s *Service) validate(c *validator, key string, needed bool) {
	shapes := min(len(s.Empirical), 1)
	for i, t := range s.Empirical {
		c.requireDuration(fmt.Sprintf("%s.empirical[%d]", key, i), t)
	}
	names := []string{"constant", "exponential", "erlang", "hyperexponential", "lognormal"}
	for i, mean := range []*time.Duration{s.Constant, s.Exponential, s.Erlang, s.Hyperexponential, s.LogNormal} {
		if mean != nil {
			shapes++
			c.requireDuration(key+"."+names[i], *mean)
		}
	}
	c.require(shapes == 1 || shapes == 0 && !needed, key, "have one of "+strings.Join(names, ", ")+" and empirical, as in {exponential: 20us}")
	c.require(s.Erlang == nil || s.Stages >= 1 && s.Stages <= 100, key+".stages", "be from 1 to 100, as in {erlang: 20us, stages: 4}")
	c.require(s.Erlang != nil || s.Stages == 0, key+".stages", "be left out, except beside erlang")
	c.require(s.Hyperexponential == nil || s.CV != nil && *s.CV >= 1 && *s.CV <= 20, key+".cv", "be from 1 to 20, as in {hyperexponential: 20us, cv: 2}")
	c.require(s.LogNormal == nil || s.CV != nil && *s.CV >= 0 && *s.CV <= 20, key+".cv", "be from 0 to 20, as in {lognormal: 20us, cv: 0.5}")
	c.require(s.CV == nil || s.LogNormal != nil || s.Hyperexponential != nil, key+".cv", "be left out, except beside lognormal or hyperexponential")
}
