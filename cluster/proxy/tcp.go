package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"example.com/squall/topology"
)

// A stream cannot lose bytes. As in Linux's TCP, what the nemesis loses is tried
// again after retransmitTimeout, and a connection that gets nothing through is given up.
const (
	retransmitTimeout = 200 * time.Millisecond
	connectionTimeout = 15 * time.Minute
)

// ListenTCP starts a proxy for streams. Faults delay their bytes, and never drop, repeat or reorder them.
func (n *Nemesis) ListenTCP(link Link) (*Proxy, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(link.Listen))
	if err != nil {
		return nil, err
	}
	p, err := n.startProxy(link, listener.Addr().(*net.TCPAddr).AddrPort(), listener.Close)
	if err != nil {
		return nil, err
	}
	p.running.Go(func() { p.accept(listener) })
	return p, nil
}

func (p *Proxy) accept(listener *net.TCPListener) {
	places := make(chan struct{}, maxCallers)
	for p.ctx.Err() == nil {
		front, err := listener.AcceptTCP()
		if err != nil {
			p.sleep(p.ctx, p.nemesis.elapsed()+retransmitTimeout) // descriptors may have run out
			continue
		}
		select {
		case places <- struct{}{}:
			p.running.Go(func() {
				p.serve(front)
				<-places
			})
		default:
			p.refuse(front)
		}
	}
}

func (p *Proxy) serve(front *net.TCPConn) {
	ctx, abort := context.WithCancel(p.ctx)
	defer abort()
	caller, admitted := p.link.identifyCaller(front.RemoteAddr().(*net.TCPAddr).AddrPort())
	var early []byte
	if admitted {
		early, admitted = p.handshake(ctx, caller, front)
	}
	if !admitted {
		p.refuse(front)
		return
	}
	back, err := new(net.Dialer).DialTCP(ctx, "tcp", netip.AddrPort{}, p.link.Target)
	if err != nil {
		p.refuse(front)
		return
	}
	defer front.Close()
	defer back.Close()
	defer context.AfterFunc(ctx, func() { resetConnections(front, back) })()
	cut := func() {
		resetConnections(front, back)
		abort()
	}
	var replies sync.WaitGroup
	replies.Go(func() {
		(&stream{Proxy: p, from: p.link.To, to: caller, in: back, out: front, resetBoth: cut}).copyStream(ctx, nil)
	})
	(&stream{Proxy: p, from: caller, to: p.link.To, in: front, out: back, resetBoth: cut}).copyStream(ctx, early)
	replies.Wait()
}

// handshake waits until both directions work, and returns what the caller has sent meanwhile.
// The kernel has accepted the connection already. Across a real partition it would never have
// been made, so a caller that hangs up during one is refused, and none of its bytes arrive.
func (p *Proxy) handshake(ctx context.Context, caller topology.ID, front *net.TCPConn) (early []byte, ok bool) {
	defer context.AfterFunc(ctx, func() { resetConnections(front) })()
	lost := func(from, to topology.ID) bool {
		fate, _ := p.nemesis.decideDelivery(senderKey{from, true}, to, 0)
		return fate.Lost
	}
	var sent bytes.Buffer
	for range connectionTimeout / retransmitTimeout {
		if !lost(caller, p.link.To) && !lost(p.link.To, caller) {
			return sent.Bytes(), front.SetReadDeadline(time.Time{}) == nil
		}
		p.lost.Add(1)
		if p.nemesis.isPartitioned(caller, p.link.To) {
			// Its end can only be seen behind its bytes.
			_ = front.SetReadDeadline(time.Now().Add(retransmitTimeout))
			if _, err := sent.ReadFrom(io.LimitReader(front, int64(maxDelayedBytes-sent.Len()))); !errors.Is(err, os.ErrDeadlineExceeded) {
				break
			}
		} else if !p.sleep(ctx, p.nemesis.elapsed()+retransmitTimeout) {
			break
		}
	}
	return nil, false
}

// transmit asks the nemesis until a chunk is not lost, and returns when it is due, or 0 for at once.
func (p *Proxy) transmit(ctx context.Context, from, to topology.ID, size int) (due time.Duration, ok bool) {
	for range connectionTimeout / retransmitTimeout {
		fate, now := p.nemesis.decideDelivery(senderKey{from, true}, to, size)
		switch {
		case fate.Lost:
			p.lost.Add(1)
			if !p.sleep(ctx, now+retransmitTimeout) {
				return 0, false
			}
		case fate.Delay > 0:
			return now + fate.Delay, true
		default:
			return 0, true
		}
	}
	return 0, false
}

// sleep reports whether the time came before the context ended.
func (p *Proxy) sleep(ctx context.Context, until time.Duration) bool {
	if until <= p.nemesis.elapsed() {
		return true
	}
	rung := make(chan struct{})
	p.eventQueue.scheduleAt(until, func() { close(rung) })
	select {
	case <-rung:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *Proxy) refuse(conn *net.TCPConn) {
	if p.ctx.Err() == nil {
		p.refused.Add(1)
	}
	resetConnections(conn)
}

// resetConnections ends connections so that their peers see an error, and not a stream that looks whole.
func resetConnections(conns ...*net.TCPConn) {
	for _, conn := range conns {
		_ = conn.SetLinger(0)
		_ = conn.Close()
	}
}
