package program

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
)

const (
	pollInterval = 50 * time.Millisecond
	probeTimeout = 3 * time.Second
)

func validateReadiness(r *cluster.Readiness, m Member) (field string, err error) {
	if r.TCP == "" && r.HTTP == "" && r.Log == "" && len(r.Command) == 0 {
		return "", errors.New("a server needs a readiness check: tcp, http, log or command")
	}
	if r.Within < 0 {
		return ".within", errors.New("must be positive")
	}
	if host, _, _ := net.SplitHostPort(r.TCP); r.TCP != "" && !m.isLocalHost(host) {
		return ".tcp", errors.New("must be an address on loopback, such as '{{.Listen.peer}}'")
	}
	if u, err := url.Parse(r.HTTP); r.HTTP != "" && (err != nil || !m.isLocalHost(u.Hostname())) {
		return ".http", errors.New("must be a URL on loopback, such as 'http://{{.Listen.peer}}/health'")
	}
	_, err = regexp.Compile(r.Log)
	return ".log", err
}

// isLocalHost reports whether a host is loopback or, for a node in a container, its own address.
func (m Member) isLocalHost(host string) bool {
	address, _ := netip.ParseAddr(host)
	for _, own := range m.Listen {
		if own.Addr() == address {
			return true
		}
	}
	return host == "localhost" || address.IsLoopback()
}

// waitUntilReady waits for each server of the running incarnation. The error says what one still lacks.
func (k *supervisor) waitUntilReady(ctx context.Context) error {
	for _, server := range k.launch.Servers {
		start := k.run.uptime()
		for {
			err := k.probeReadiness(ctx, &server.Ready)
			if err == nil {
				break
			}
			if k.run.computeRemainingWait(start, server.Ready.Within) <= 0 {
				return fmt.Errorf("%v was not ready after %v, as %w%s", k.id, server.Ready.Within, err, k.formatLogTail())
			}
			if !sleep(ctx, pollInterval) {
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

func (k *supervisor) probeReadiness(ctx context.Context, r *cluster.Readiness) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if r.Log != "" && !regexp.MustCompile("(?m)"+r.Log).Match(readFromOffset(k.launch.Log, k.logStart)) {
		return fmt.Errorf("nothing in its log matches %q", r.Log)
	}
	if r.TCP != "" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.TCP)
		if err != nil {
			return fmt.Errorf("it takes no connection (%w)", err)
		}
		_ = conn.Close()
	}
	if r.HTTP != "" {
		if err := probeHTTP(ctx, r.HTTP); err != nil {
			return err
		}
	}
	if len(r.Command) > 0 {
		return probeCommand(ctx, r.Command, k.launch.Member())
	}
	return nil
}

// probeHTTP follows no redirect and asks no proxy, so it stays on this machine.
func probeHTTP(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s does not answer (%w)", url, err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}

func probeCommand(ctx context.Context, words []string, m Member) error {
	cmd, err := buildCommand(words, m)
	if err != nil {
		return err
	}
	var printed strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &printed, &printed, pollInterval
	kill, err := child.StartGroup(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, kill)
	_ = cmd.Wait()
	if !cmd.ProcessState.Success() {
		return fmt.Errorf("%s ends with %v %.200q", words[0], cmd.ProcessState, strings.TrimSpace(printed.String()))
	}
	return nil
}

// sleep returns false if ctx is done first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
