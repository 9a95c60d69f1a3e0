// Package proxy puts the nemesis in front of a UDP or TCP server that knows nothing of it.
package proxy

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"

	"example.com/squall/topology"
)

// maxCallers bounds a proxy's TCP connections, past which it resets new ones,
// and its UDP sources, past which it forgets the one that has been quiet longest.
const maxCallers = 4096

// A Link says where a proxy stands, and between whom.
type Link struct {
	Listen, Target netip.AddrPort
	// From calls and To serves. Replies travel from To to From.
	From, To topology.ID
	// Identify, if set, stands in for From. It is asked once about each TCP
	// connection and each new UDP source, and returns false to refuse it.
	Identify func(source netip.AddrPort) (topology.ID, bool)
}

func (l *Link) identifyCaller(source netip.AddrPort) (topology.ID, bool) {
	if l.Identify == nil {
		return l.From, true
	}
	return l.Identify(unmapAddress(source))
}

// Counts are of datagrams, or of pieces of a stream as they were read, in both directions.
type Counts struct {
	Passed   int64 `json:"passed"`   // written to the other side, copies included
	Lost     int64 `json:"lost"`     // by a fault; a stream tries again
	Repeated int64 `json:"repeated"` // by a fault
	Delayed  int64 `json:"delayed"`
	// Refused counts datagrams and connections that failed through no fault of
	// the plan's: the target was down, the caller unknown, or a limit was reached.
	Refused int64 `json:"refused"`
}

// A Proxy carries one link's traffic until it is closed.
type Proxy struct {
	nemesis    *Nemesis
	link       Link
	addr       netip.AddrPort
	eventQueue *eventQueue

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	passed, lost, repeated, delayed, refused atomic.Int64
}

// startProxy takes over a bound socket, and closes it if it fails.
func (n *Nemesis) startProxy(link Link, addr netip.AddrPort, closeSocket func() error) (*Proxy, error) {
	p := &Proxy{nemesis: n, link: link, addr: unmapAddress(addr)}
	var err error
	if target := unmapAddress(link.Target); isForwardingLoop(p.addr, target) {
		err = fmt.Errorf("the proxy at %v would forward to itself; listen on another port than the target's", p.addr)
	} else {
		p.eventQueue, err = newEventQueue(n.elapsed)
	}
	if err != nil {
		_ = closeSocket()
		return nil, err
	}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.running.Go(p.eventQueue.run)
	p.running.Go(func() {
		<-p.ctx.Done()
		_ = closeSocket()
		p.eventQueue.stop()
	})
	return p, nil
}

func isForwardingLoop(listen, target netip.AddrPort) bool {
	local := target.Addr().IsLoopback() || target.Addr().IsUnspecified()
	return listen == target || listen.Port() == target.Port() && listen.Addr().IsUnspecified() && local
}

// Addr returns the address that the proxy listens on.
func (p *Proxy) Addr() netip.AddrPort { return p.addr }

// Counts returns what the proxy has done so far.
func (p *Proxy) Counts() Counts {
	return Counts{p.passed.Load(), p.lost.Load(), p.repeated.Load(), p.delayed.Load(), p.refused.Load()}
}

// Close drops all that is in flight, and returns once every socket is closed.
func (p *Proxy) Close() error {
	p.cancel()
	p.running.Wait()
	return nil
}

func unmapAddress(a netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(a.Addr().Unmap(), a.Port())
}
