package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/cluster/proxy"
	"example.com/squall/nemesis"
	"example.com/squall/reports"
)

func (a *app) newProxyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "proxy --udp|--tcp LISTEN=TARGET", Short: "Put the nemesis in front of any UDP or TCP server", Args: requireArgumentCount(0, 0),
		Long: "Put the nemesis in front of any UDP or TCP server.\n" +
			"In a plan the callers are n0, and the servers are n1, n2 and so on, in the order of their flags.",
		Example: "  chaos proxy --udp 9000=7946 --loss 0.1 --latency 20ms\n  chaos proxy --tcp 9000=6379 --plan plan.yaml --control 9001",
	}
	flags := addProxyFlags(command.Flags())
	command.RunE = func(command *cobra.Command, _ []string) error {
		plan, err := flags.resolvePlan(command.Flags())
		if err != nil {
			return err
		}
		// A reader that only wants the address, such as head, must not end the proxy.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		return (&proxySession{app: a, proxyFlags: flags}).runPlan(command.Context(), plan)
	}
	return command
}

// A proxySession is one run of chaos proxy.
type proxySession struct {
	*app
	*proxyFlags
	planController *proxy.PlanController
	proxies        []*proxy.Proxy
	outputMutex    sync.Mutex
}

// A proxyEvent is a line of --json.
type proxyEvent struct {
	Event       string          `json:"event"` // listening, fault, plan, status or stopped
	At          float64         `json:"at_seconds"`
	Description string          `json:"description,omitempty"`
	Seed        uint64          `json:"seed"`
	Control     netip.AddrPort  `json:"control,omitzero"`
	Proxies     []proxyStatus   `json:"proxies,omitzero"`
	Faults      []proxy.Outcome `json:"faults,omitzero"`
}

type proxyStatus struct {
	Node     string         `json:"node"`
	Protocol string         `json:"protocol"`
	Listen   netip.AddrPort `json:"listen"`
	Target   netip.AddrPort `json:"target"`
	proxy.Counts
}

func (p *proxySession) runPlan(ctx context.Context, plan nemesis.Plan) error {
	p.planController = proxy.NewPlanController(p.seed, len(p.routes), func(news proxy.FaultEvent) { p.printFaultEvent("fault", news) })
	p.planController.SetPlan(plan, 0)
	defer p.planController.SetPlan(nil, 0)
	defer p.closeProxies()
	if err := p.startProxies(); err != nil {
		return err
	}
	var control net.Listener
	if p.control.IsValid() {
		listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(p.control))
		if err != nil {
			return fmt.Errorf("--control: %w", explainListenError(p.control, err))
		}
		control, p.control = listener, netip.AddrPortFrom(p.control.Addr(), listener.Addr().(*net.TCPAddr).AddrPort().Port())
	}
	p.printStart()
	p.planController.EmitEvents()
	if control != nil {
		server := &http.Server{Handler: p.newControlHandler(), ReadTimeout: time.Minute}
		go func() { _ = server.Serve(control) }() // it returns when it is closed
		defer server.Close()
	}
	var over <-chan time.Time
	if p.duration > 0 {
		over = time.After(p.duration)
	}
	select {
	case <-ctx.Done():
	case <-over:
	}
	p.closeProxies()
	p.planController.EmitEvents()
	p.printEnd()
	return nil
}

func (p *proxySession) startProxies() error {
	for _, r := range p.routes {
		listen := p.planController.ListenTCP
		if r.protocol == "udp" {
			listen = p.planController.ListenUDP
		}
		started, err := listen(r.link)
		if err != nil {
			return fmt.Errorf("--%s: %w", r.protocol, explainListenError(r.link.Listen, err))
		}
		p.proxies = append(p.proxies, started)
	}
	return nil
}

func explainListenError(address netip.AddrPort, err error) error {
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%v is in use; listen on another port, or on 0 for any free one", address)
	}
	return err
}

func (p *proxySession) closeProxies() {
	for _, started := range p.proxies {
		_ = started.Close()
	}
}

func (p *proxySession) newControlHandler() http.Handler {
	status := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = reports.WriteJSONLines(w, p.buildStatusEvent("status")) // the caller may have left
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", status)
	mux.HandleFunc("PUT /plan", func(w http.ResponseWriter, r *http.Request) {
		plan, err := p.readPlan("request", r.Body)
		if err != nil {
			http.Error(w, reports.Sanitize(err.Error()), http.StatusBadRequest)
			return
		}
		now := p.planController.Now()
		p.planController.SetPlan(plan, now)
		p.printFaultEvent("plan", proxy.FaultEvent{At: now, Text: "a new plan ends the faults so far"})
		p.planController.EmitEvents()
		status(w, r)
	})
	return mux
}

func (p *proxySession) buildStatusEvent(event string) proxyEvent {
	status := proxyEvent{Event: event, At: p.planController.Now().Seconds(), Seed: p.seed, Control: p.control, Faults: p.planController.ListOutcomes()}
	for i, r := range p.routes {
		status.Proxies = append(status.Proxies, proxyStatus{r.link.To.String(), r.protocol, p.proxies[i].Addr(), r.link.Target, p.proxies[i].Counts()})
	}
	return status
}

func (p *proxySession) printStart() {
	status := p.buildStatusEvent("listening")
	var text strings.Builder
	for _, s := range status.Proxies {
		fmt.Fprintf(&text, "%s: %s %v -> %v\n", s.Node, s.Protocol, s.Listen, s.Target)
	}
	if p.control.IsValid() {
		fmt.Fprintf(&text, "control: http://%v\n", p.control)
	}
	p.printProxyEvent(status, text.String()+fmt.Sprintf("seed: %d\n", p.seed))
}

func (p *proxySession) printEnd() {
	status := p.buildStatusEvent("stopped")
	var text strings.Builder
	for _, s := range status.Proxies {
		fmt.Fprintf(&text, "%s: %d passed, %d lost, %d repeated, %d delayed, %d refused\n", s.Node, s.Passed, s.Lost, s.Repeated, s.Delayed, s.Refused)
		if s.Refused > 0 {
			p.printWarnings(fmt.Sprintf("some traffic for %s was refused; is a %s server listening on %v?", s.Node, s.Protocol, s.Target))
		}
	}
	for _, fault := range status.Faults {
		if !fault.TookEffect {
			p.printWarnings("a fault had no effect: " + fault.Description)
		}
	}
	p.printProxyEvent(status, text.String())
}

func (p *proxySession) printFaultEvent(event string, news proxy.FaultEvent) {
	p.printProxyEvent(proxyEvent{Event: event, At: news.At.Seconds(), Description: news.Text, Seed: p.seed},
		fmt.Sprintf("At %v, %s.\n", news.At.Round(time.Millisecond), news.Text))
}

// printProxyEvent carries on if nobody reads, as the traffic matters more.
func (p *proxySession) printProxyEvent(event proxyEvent, text string) {
	p.outputMutex.Lock()
	defer p.outputMutex.Unlock()
	if p.json {
		_ = reports.WriteJSONLines(p.stdout, event)
	} else {
		fmt.Fprint(p.stdout, text)
	}
}
