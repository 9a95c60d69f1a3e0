package processors

import (
	"cmp"

	"example.com/squall/queueing"
)

// A Pool is processors that each bring a Poisson stream of jobs, with exponential service.
type Pool struct {
	Processors        int
	Rate, ServiceRate float64 // for each processor, in jobs a second
}

// A PoolResult is how one way to arrange the processors fares.
type PoolResult struct {
	Arrangement         string
	Analytic, Simulated queueing.Result
	Curve               []queueing.Result // analytic, under rising loads
}

// Compare answers for a queue at each processor, for one server as fast as all, and for one queue that all share.
func (p Pool) Compare(s Simulation) (answers []PoolResult, err error) {
	if err := cmp.Or(
		validateRange("processors", p.Processors, 1, queueing.MaxServers, ""), validateRange("rate", p.Rate, 1e-4, 1e6, ""),
		validateRange("service-rate", p.ServiceRate, 1e-4, 1e6, ""), s.validate(),
	); err != nil {
		return nil, err
	}
	n, service := float64(p.Processors), 1/p.ServiceRate
	for _, phase := range []queueing.Phase{
		{Name: "separate", Copies: p.Processors, Service: queueing.Exponential(service)},
		{Name: "fast-server", Service: queueing.Exponential(service / n)},
		{Name: "shared", Servers: p.Processors, Service: queueing.Exponential(service)},
	} {
		network, load, a := queueing.Network{phase}, queueing.Load{Rate: n * p.Rate}, PoolResult{Arrangement: phase.Name}
		if a.Analytic, err = network.Solve(load); err != nil {
			return nil, err
		}
		// Every one of the queues has to fill before the measuring starts.
		options := s.toOptions()
		options.WarmUp += 1000 * p.Processors
		if a.Simulated, err = network.Simulate(load, options); err != nil {
			return nil, err
		}
		for percent := 5.0; percent <= 95; percent += 2.5 {
			point, err := network.Solve(queueing.Load{Rate: percent / 100 * n * p.ServiceRate})
			if err != nil {
				return nil, err
			}
			a.Curve = append(a.Curve, point)
		}
		answers = append(answers, a)
	}
	return answers, nil
}
