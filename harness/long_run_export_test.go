package harness

import (
	"context"

	"example.com/squall/checkers"
)

// CheckInWorker simulates a scenario in a worker process and returns its checks, without storing the run.
func (t *Testbed) CheckInWorker(ctx context.Context, s Scenario) (checks []checkers.Result, stepCount int, err error) {
	var w worker
	defer w.close()
	o, err := w.simulate(ctx, simulationRequest{Scenario: s, RunChecks: true})
	return o.Checks, o.Work, err
}
