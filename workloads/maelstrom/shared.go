package maelstrom

// A sharedState is what the clients of one run know together. They all run on one thread.
type sharedState struct {
	serviceStatus
	startedClients map[int]bool
	finishedCount  int // of clients that have no operations left
	// By key of the kafka workload, the highest offset that a send or a poll returned, and that a poll returned.
	maxKnownOffsets, maxPolledOffsets offsets
}

// joinRun returns the state of the run in which the client clientIndex starts. A client starts once in a run, so
// its second start begins the next run of the Test.
func (t *Test) joinRun(clientIndex int) *sharedState {
	if t.shared == nil || t.shared.startedClients[clientIndex] {
		t.shared = &sharedState{
			serviceStatus: newServiceStatus(), startedClients: map[int]bool{}, maxKnownOffsets: offsets{}, maxPolledOffsets: offsets{},
		}
	}
	t.shared.startedClients[clientIndex] = true
	return t.shared
}
