package program

import (
	"fmt"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	"example.com/squall/checkers/views"
	"example.com/squall/cluster"
)

// A Node is what a function that runs as a node is given.
type Node struct {
	Member
	// Incarnation is how many times it has been restarted.
	Incarnation int
	// Addr is where the other nodes reach Conn and Listener, and PeerAddrs is where this one reaches theirs.
	Addr      *net.UDPAddr
	PeerAddrs []string
	// Conn obeys the nemesis. A datagram from a peer comes from that peer's Addr.
	Conn net.PacketConn
	// Listener takes TCP connections. Those that a node makes to a peer, with any dialer, obey the nemesis too.
	Listener net.Listener

	harness *parent
	mutex   sync.Mutex
	exposed map[string]any
}

func newNode(l *LaunchSpec, port string, harness *parent) (n *Node, err error) {
	m := l.Member()
	n = &Node{
		Member: m, Incarnation: l.Incarnation, Addr: net.UDPAddrFromAddrPort(m.Address[port]), PeerAddrs: m.Peers().Addresses(port),
		harness: harness, exposed: map[string]any{},
	}
	if n.Conn, err = listenPacket(m, port); err != nil {
		return nil, err
	}
	if n.Listener, err = net.Listen("tcp", m.Listen[port].String()); err != nil {
		return nil, err
	}
	return n, os.Chdir(m.Dir)
}

func (n *Node) run(main func(*Node) error) (ending string) {
	if err := main(n); err != nil {
		return "its function returned an error: " + err.Error()
	}
	return ""
}

// Expose shows a variable to the checks, the report and the nemesis, as a state machine's
// Expose does. The value is a bool, a number, a string or a slice of integers. Any goroutine may call it.
func (n *Node) Expose(name string, value any) {
	v := cluster.NewVariable(name, value)
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !reflect.DeepEqual(n.exposed[name], v.Value) {
		n.exposed[name] = v.Value
		n.harness.Send(agentEvent{Exposed: v})
	}
}

// ExposeView tells the workload "views" who a node now takes the members to be, in any order.
func ExposeView[T any](n *Node, members []T) {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = fmt.Sprint(member)
	}
	slices.Sort(names)
	n.Expose(views.View, strings.Join(names, " "))
}
