// Package disco puts DisCo's daemon and its sort service under the nemesis.
// They are the state machines that the disco command runs on real sockets.
//
// Both assume only a network that loses, repeats and reorders. Membership
// survives any crashes with restart: after healing, all views are equal and
// true. It costs each node one broadcast a beat. The sort survives the crash of
// any node but the submitter: the output is the sorted input, once. It costs two
// tasks and two results for each split, and under n splits for n numbers.
package disco

import (
	"net/netip"
	"strconv"
	"time"

	"example.com/squall/harness"
	"example.com/squall/impls/disco/daemon"
	"example.com/squall/impls/disco/quicksort"
	"example.com/squall/node"
)

// A datagram is a line of the protocol between daemons.
type datagram string

func (d datagram) String() string { return strconv.Quote(string(d[:min(len(d), 200)])) }

// rules are what a flaw may replace.
type rules struct {
	sendHeartbeat func(*daemon.Daemon)
	resend        func(*quicksort.Sorter)
	divide        quicksort.Divider
}

var correct = rules{sendHeartbeat: (*daemon.Daemon).SendHeartbeat, resend: (*quicksort.Sorter).Tick, divide: quicksort.PartitionThreeWay}

// computeHeartbeatPeriod returns the time between heartbeats.
func computeHeartbeatPeriod(c harness.Config) time.Duration {
	return max(10*time.Millisecond, 5*c.Latency)
}

// A network gives a daemon a node's links, on which a node's id is its port.
type network struct{ env node.Env }

func toAddress(id node.ID) netip.AddrPort {
	return netip.AddrPortFrom(netip.IPv4Unspecified(), uint16(id))
}

func (n network) Send(to netip.AddrPort, text string) { n.env.Send(node.ID(to.Port()), datagram(text)) }
func (n network) Broadcast(text string)               { n.env.Broadcast(datagram(text)) }

func (n network) newDaemonConfig(size int) daemon.Config {
	return daemon.Config{Name: n.env.ID().String(), Datagram: size, Fragment: size, Nonce: n.env.Rand().Int64N(1 << 62)}
}

func (n network) logError(err error) {
	if err != nil {
		n.env.Logf("dropped a line: %v", err)
	}
}
