// Package daemon is the logic of a DisCo daemon, as a state machine with no
// socket or clock: it keeps track of the hosts of a network and their services,
// and carries messages between services of one type.
package daemon

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

const (
	// MaxMissedHeartbeats is how many beats a host may miss before it counts as gone.
	MaxMissedHeartbeats = 12
	// MaxHosts bounds the other hosts that a daemon knows.
	MaxHosts = 1024
)

// A Transport is what a daemon acts on. None of its methods may call the daemon.
type Transport interface {
	Send(to netip.AddrPort, datagram string)
	// Broadcast reaches every other daemon.
	Broadcast(datagram string)
	// WriteToService gives whole lines to a service of this host.
	WriteToService(s Service, lines string)
}

// A Config says what a daemon is called, and how it cuts up a long message.
type Config struct {
	Name string
	// A message longer than Datagram bytes goes in fragments of Fragment bytes.
	Datagram, Fragment int
	// Nonce, under 2^62, is random for each incarnation, so that no fragment passes for another's.
	Nonce int64
}

// A Host is another daemon, as this one sees it.
type Host struct {
	Address netip.AddrPort
	// Number names it to this daemon's services. None is given out twice.
	Number   int64
	Name     string
	Services Services

	missedHeartbeats int // beats
	outgoing         []*outgoing
	incoming         incoming
}

// A Daemon handles one event at a time.
type Daemon struct {
	transport  Transport
	config     Config
	services   Services
	hosts      []*Host // in the order of their numbers
	lastNumber int64
	transfers
}

// Start returns a daemon that has announced itself.
func Start(world Transport, config Config) *Daemon {
	world.Broadcast(Network.Format(Hello, config.Name))
	return &Daemon{transport: world, config: config, lastID: config.Nonce}
}

// Quit says goodbye. It is the daemon's last event.
func (d *Daemon) Quit() { d.transport.Broadcast(Network.Format(Goodbye, "")) }

// Hosts returns the daemon's view of the others, which the caller must not change.
func (d *Daemon) Hosts() []*Host { return d.hosts }

// Services returns those that run on this host.
func (d *Daemon) Services() Services { return d.services }

// SendHeartbeat repeats this host's state, which repairs any announcement that was lost, and gives up on silent hosts.
// It counts beats and not time, so a daemon that was itself stopped blames nobody.
func (d *Daemon) SendHeartbeat() {
	d.transport.Broadcast(d.formatState())
	for _, h := range slices.Clone(d.hosts) {
		h.missedHeartbeats++
		if h.missedHeartbeats > MaxMissedHeartbeats {
			// If it is only slow, its services must learn that what they sent us is void.
			d.transport.Send(h.Address, Network.Format(Goodbye, ""))
			d.removeHost(h)
		} else {
			d.ageIncoming(h)
		}
	}
}

func (d *Daemon) formatState() string { return Network.Format(State, d.config.Name, int64(d.services)) }

// Receive handles a datagram from another daemon. An error says why it was dropped.
func (d *Daemon) Receive(from netip.AddrPort, datagram string) error {
	line, err := Network.Parse(datagram)
	if err != nil {
		return err
	}
	h := d.findHost(func(h *Host) bool { return h.Address == from })
	if h != nil {
		h.missedHeartbeats = 0
	}
	switch service := Service(line.Numbers[0]); {
	case line.Verb == Query:
		d.transport.Send(from, d.formatState())
	case line.Verb == Hello:
		d.removeHost(h) // it has restarted
		d.transport.Send(from, d.formatState())
		return d.addHost(from, line.Text, 0)
	case line.Verb == Goodbye:
		d.removeHost(h)
	case line.Verb == State && (h == nil || h.Name != line.Text):
		d.removeHost(h)
		return d.addHost(from, line.Text, Services(line.Numbers[0]))
	case h == nil:
		d.transport.Send(from, Network.Format(Query, ""))
	case line.Verb == State:
		d.updateServices(h, Services(line.Numbers[0]))
	case line.Verb == Started:
		d.updateServices(h, h.Services|service.Set())
	case line.Verb == Stopped:
		d.updateServices(h, h.Services&^service.Set())
	case line.Verb == Fragment:
		return d.handleFragment(h, line)
	case line.Verb == Receipt:
		d.handleReceipt(h, line)
	default:
		d.deliverMessage(h, line)
	}
	return nil
}

func (d *Daemon) findHost(wanted func(*Host) bool) *Host {
	if i := slices.IndexFunc(d.hosts, wanted); i >= 0 {
		return d.hosts[i]
	}
	return nil
}

func (d *Daemon) addHost(address netip.AddrPort, name string, services Services) error {
	if len(d.hosts) == MaxHosts {
		return fmt.Errorf("%d hosts are known already", MaxHosts)
	}
	d.lastNumber++
	h := &Host{Address: address, Number: d.lastNumber, Name: strings.Clone(name)}
	d.hosts = append(d.hosts, h)
	d.updateServices(h, services)
	return nil
}

func (d *Daemon) removeHost(h *Host) {
	if h != nil {
		d.updateServices(h, 0)
		d.abandonTransfers(h)
		d.hosts = slices.DeleteFunc(d.hosts, func(other *Host) bool { return other == h })
	}
}

// updateServices tells each local service if its counterpart on the host has come or gone.
func (d *Daemon) updateServices(h *Host, services Services) {
	news := (h.Services ^ services) & d.services
	h.Services = services
	for s := Service(0); news>>s != 0; s++ {
		if news.Has(s) && services.Has(s) {
			d.transport.WriteToService(s, Down.Format(Started, h.Name, h.Number))
		} else if news.Has(s) {
			d.transport.WriteToService(s, Down.Format(Stopped, "", h.Number))
		}
	}
}

func (d *Daemon) deliverMessage(from *Host, message Line) {
	if s := Service(message.Numbers[0]); d.services.Has(s) {
		d.transport.WriteToService(s, Down.Format(message.Verb, message.Text, from.Number))
	}
}

// Register starts a local service, unless one of its type runs already.
func (d *Daemon) Register(s Service) error {
	if d.services.Has(s) {
		return fmt.Errorf("a service of type %d runs here already", s)
	}
	d.services |= s.Set()
	d.transport.Broadcast(Network.Format(Started, "", int64(s)))
	greeting := []string{Down.Format(Hello, d.config.Name)}
	for _, h := range d.hosts {
		if h.Services.Has(s) {
			greeting = append(greeting, Down.Format(Started, h.Name, h.Number))
		}
	}
	d.transport.WriteToService(s, strings.Join(greeting, ""))
	return nil
}

// Unregister ends a local service.
func (d *Daemon) Unregister(s Service) {
	d.services &^= s.Set()
	d.transport.Broadcast(Network.Format(Stopped, "", int64(s)))
}

// HandleRequest handles a line from a local service. An error says why it was dropped.
func (d *Daemon) HandleRequest(s Service, request string) error {
	line, err := Up.Parse(request)
	if err != nil {
		return err
	}
	datagram := Network.Format(line.Verb, line.Text, int64(s))
	fits := len(datagram) <= d.config.Datagram
	if line.Verb == ToAll {
		if fits {
			d.transport.Broadcast(datagram)
			return nil
		}
		for _, h := range d.hosts {
			if h.Services.Has(s) {
				err = errors.Join(err, d.startTransfer(h, datagram))
			}
		}
		return err
	}
	switch h := d.findHost(func(h *Host) bool { return h.Number == line.Numbers[0] }); {
	case h == nil:
		return fmt.Errorf("there is no host %d", line.Numbers[0])
	case fits:
		d.transport.Send(h.Address, datagram)
		return nil
	default:
		return d.startTransfer(h, datagram)
	}
}
