package disco

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"example.com/squall/harness"
	"example.com/squall/impls/disco/daemon"
	"example.com/squall/nemesis"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

// Membership describes disco/membership.
func Membership() harness.Algorithm {
	return harness.Algorithm{
		Name:      "disco/membership",
		Summary:   "DisCo's daemon: hosts announce themselves and their services by broadcast, and repeat that as a heartbeat.",
		Configure: correct.configureMembers,
		Messages:  []node.Message{datagram("")},
		Sizes:     harness.Sizes{Default: 4, Max: daemon.MaxHosts},
		Tolerates: nemesis.Model{Kinds: nemesis.Net(nemesis.Crash), Restarts: true},
		Workload:  workloads.Membership(),
		Checks:    []workloads.Check{workloads.Always("services-informed", checkServicesInformed)},
	}
}

// misinformedVariable holds a way in which what a service was told differs from its daemon's view.
const misinformedVariable = "misinformed"

func checkServicesInformed(state workloads.State) error {
	for _, vars := range state {
		if wrong := vars.Text(misinformedVariable); wrong != "" {
			return errors.New(wrong)
		}
	}
	return nil
}

// A member is a daemon, and services that only listen to it.
type member struct {
	network
	rules
	period       time.Duration
	daemon       *daemon.Daemon // nil once it has left
	serviceViews map[daemon.Service]map[int64]string
}

func (r rules) configureMembers(c harness.Config) (node.Factory, error) {
	return func(env node.Env) node.Node {
		return &member{network: network{env}, rules: r, period: computeHeartbeatPeriod(c)}
	}, nil
}

func (m *member) Start() {
	m.daemon, m.serviceViews = daemon.Start(m, m.newDaemonConfig(daemon.MaxDatagram)), map[daemon.Service]map[int64]string{}
	m.scheduleHeartbeat()
	m.exposeState()
}

func (m *member) scheduleHeartbeat() {
	m.env.SetTimer("beat", m.period, func() {
		m.sendHeartbeat(m.daemon)
		m.scheduleHeartbeat()
		m.exposeState()
	})
}

func (m *member) Receive(from node.ID, message node.Message) {
	switch message := message.(type) {
	case datagram:
		if m.daemon != nil {
			m.logError(m.daemon.Receive(toAddress(from), string(message)))
		}
	case workloads.Request:
		m.applyOperation(message.F, daemon.Service(min(max(message.Value, 0), daemon.MaxService)))
		m.env.Send(from, workloads.View{Seq: message.Seq, Services: m.buildView()})
	}
	m.exposeState()
}

func (m *member) applyOperation(order string, s daemon.Service) {
	if m.daemon == nil && order == workloads.StartService {
		m.Start()
	}
	switch {
	case m.daemon == nil:
	case order == workloads.StartService:
		m.logError(m.daemon.Register(s))
	case order == workloads.StopService && m.daemon.Services().Has(s):
		m.daemon.Unregister(s)
		delete(m.serviceViews, s)
	case order == workloads.Leave:
		m.daemon.Quit()
		m.env.StopTimer("beat")
		m.daemon, m.serviceViews = nil, nil
	}
}

// WriteToService follows the lines as a service would.
func (m *member) WriteToService(s daemon.Service, lines string) {
	for text := range strings.Lines(lines) {
		line, err := daemon.Down.Parse(text)
		_, known := m.serviceViews[s][line.Numbers[0]]
		switch {
		case err == nil && line.Verb == daemon.Hello:
			m.serviceViews[s] = map[int64]string{}
		case err == nil && line.Verb == daemon.Started && !known:
			m.serviceViews[s][line.Numbers[0]] = line.Text
		case err == nil && line.Verb == daemon.Stopped && known:
			delete(m.serviceViews[s], line.Numbers[0])
		default:
			m.env.Expose(misinformedVariable, fmt.Sprintf("service %d was told %q out of turn", s, text))
		}
	}
}

func (m *member) buildView() []int64 {
	view := slices.Repeat([]int64{workloads.Absent}, m.env.Size())
	if m.daemon != nil {
		view[m.env.ID()] = int64(m.daemon.Services())
		for _, h := range m.daemon.Hosts() {
			view[h.Address.Port()] = int64(h.Services)
		}
	}
	return view
}

func (m *member) exposeState() {
	m.env.Expose(workloads.ViewVar, m.buildView())
	m.env.Expose(misinformedVariable, m.findDiscrepancy())
}

func (m *member) findDiscrepancy() string {
	for _, s := range slices.Sorted(maps.Keys(m.serviceViews)) {
		count := 0
		for _, h := range m.daemon.Hosts() {
			if h.Services.Has(s) && m.serviceViews[s][h.Number] != h.Name {
				return fmt.Sprintf("service %d was not told of %s", s, h.Name)
			} else if h.Services.Has(s) {
				count++
			}
		}
		if count != len(m.serviceViews[s]) {
			return fmt.Sprintf("service %d knows of %d peers, and its daemon of %d", s, len(m.serviceViews[s]), count)
		}
	}
	return ""
}
