// Package host runs DisCo's state machines on real sockets, files and clocks.
package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"example.com/squall/impls/disco/daemon"
)

const (
	ticksPerBeat = 10
	// handshakeTimeout is how long a new connection has to give its type: enough to type it by hand.
	handshakeTimeout = time.Minute
	// maxLine is the longest text, with room for what comes before it.
	maxLine = daemon.MaxText + 32
)

// A Config describes a daemon.
type Config struct {
	Name string
	// Listen and Broadcast may be zero, which keeps the daemon on loopback. A Broadcast port of 0 is Listen's.
	Listen, Broadcast netip.AddrPort
	Socket            string
	Heartbeat         time.Duration
	// Loss is the share of the datagrams that it receives which it drops on purpose.
	Loss float64
	Log  io.Writer
}

// A Server is a daemon with its sockets.
type Server struct {
	Config
	unicast, shared *net.UDPConn
	local           net.Listener
	log             *rateLimitedLog

	mutex    sync.Mutex // held during each event of the daemon
	daemon   *daemon.Daemon
	services map[daemon.Service]*outbox
}

// Listen opens a daemon's sockets, and fills in the addresses that were left open.
func Listen(config Config) (s *Server, err error) {
	if name := config.Name; name == "" || len(name) > daemon.MaxName || strings.ContainsAny(name, "\r\n") {
		return nil, fmt.Errorf("the name must be one line of 1 to %d bytes", daemon.MaxName)
	}
	s = &Server{Config: config, log: &rateLimitedLog{output: config.Log}, services: map[daemon.Service]*outbox{}}
	if err := s.listenToNetwork(); err != nil {
		return nil, err
	}
	if s.local, err = listenPrivately(config.Socket); err != nil {
		s.unicast.Close()
		s.shared.Close()
		return nil, err
	}
	return s, nil
}

// Serve runs the daemon until ctx is done, and then says goodbye and closes its sockets.
func (s *Server) Serve(ctx context.Context) {
	s.daemon = daemon.Start(serverTransport{s}, daemon.Config{
		Name: s.Name, Datagram: daemon.MaxDatagram, Fragment: daemon.FragmentSize, Nonce: rand.Int64N(1 << 62),
	})
	var readers, services sync.WaitGroup
	readers.Go(func() { s.receiveDatagrams(s.unicast) })
	readers.Go(func() { s.receiveDatagrams(s.shared) })
	services.Go(func() { s.acceptConnections(ctx, &services) })
	s.runTicker(ctx)

	s.local.Close()
	services.Wait()
	s.shared.Close()
	_ = s.runLocked(func() error {
		s.daemon.Quit()
		return s.unicast.Close() // so that no answer follows the goodbye
	})
	readers.Wait()
}

func (s *Server) runLocked(handle func() error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return handle()
}

func (s *Server) runTicker(ctx context.Context) {
	ticker := time.NewTicker(s.Heartbeat / ticksPerBeat)
	defer ticker.Stop()
	for ticks := 1; ; ticks++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.mutex.Lock()
		s.daemon.Tick()
		if ticks%ticksPerBeat == 0 {
			s.daemon.SendHeartbeat()
		}
		s.mutex.Unlock()
	}
}

func (s *Server) receiveDatagrams(socket *net.UDPConn) {
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := socket.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || from == s.Listen || rand.Float64() < s.Loss {
			continue
		}
		datagram := string(buffer[:n])
		if err := s.runLocked(func() error { return s.daemon.Receive(from, datagram) }); err != nil {
			s.log.printf("dropped %.40q from %v: %v", datagram, from, err)
		}
	}
}

func (s *Server) acceptConnections(ctx context.Context, services *sync.WaitGroup) {
	for {
		conn, err := s.local.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // as when it has run out of descriptors
			s.log.printf("%v", err)
			time.Sleep(s.Heartbeat / ticksPerBeat)
		default:
			services.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				if err := s.serveConnection(conn); err != nil {
					s.log.printf("closed a connection: %v", err)
				}
			})
		}
	}
}

// serveConnection serves one connection until it ends.
func (s *Server) serveConnection(conn net.Conn) error {
	reader := bufio.NewReaderSize(conn, 1<<16)
	_ = conn.SetReadDeadline(time.Now().Add(handshakeTimeout)) // the read reports a closed connection
	first, err := reader.ReadSlice('\n')
	if len(first) == 0 {
		return nil
	} else if err != nil {
		return fmt.Errorf("%.20q is no line with a type of service", first)
	}
	_ = conn.SetReadDeadline(time.Time{})
	service, err := daemon.ParseService(string(first))
	if err != nil {
		return err
	}
	out := newOutbox(conn)
	defer out.close()
	if err := s.runLocked(func() error { return s.registerService(service, out) }); err != nil {
		return err
	}
	defer s.unregisterService(service)
	for {
		line, err := readLine(reader)
		if err == nil {
			err = s.runLocked(func() error { return s.daemon.HandleRequest(service, line) })
		} else if !errors.Is(err, errLineTooLong) {
			return nil
		}
		if err != nil {
			s.log.printf("dropped %.40q from service %d: %v", line, service, err)
		}
	}
}

func (s *Server) registerService(service daemon.Service, out *outbox) error {
	if s.services[service] == nil {
		s.services[service] = out
	}
	return s.daemon.Register(service)
}

func (s *Server) unregisterService(service daemon.Service) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.daemon.Unregister(service)
	delete(s.services, service)
}

// A serverTransport is what the daemon sees of its server.
type serverTransport struct{ server *Server }

func (w serverTransport) Send(to netip.AddrPort, datagram string) {
	if _, err := w.server.unicast.WriteToUDPAddrPort([]byte(datagram), to); err != nil && !errors.Is(err, net.ErrClosed) {
		w.server.log.printf("%v", err)
	}
}

func (w serverTransport) Broadcast(datagram string) { w.Send(w.server.Broadcast, datagram) }

func (w serverTransport) WriteToService(service daemon.Service, lines string) {
	if err := w.server.services[service].enqueue(lines); err != nil {
		w.server.log.printf("closed service %d: %v", service, err)
	}
}
