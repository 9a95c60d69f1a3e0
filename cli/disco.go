package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/impls/disco/daemon"
	"example.com/squall/impls/disco/host"
	"example.com/squall/internal/textfile"
	"example.com/squall/reports"
)

const defaultSocket = "disco.sock"

// Disco runs the disco command, and exits.
func Disco() { runMain((*app).newDiscoCommand, nil) }

func (a *app) newDiscoCommand() *cobra.Command {
	root := a.newRootCommand("disco", "Let services on a local network find and message each other, with no server")
	root.Long = root.Short + ".\n\nExit codes: 0 done, 254 bad usage, input or set-up, 255 a fault in Squall."
	root.PersistentFlags().Lookup("out").Usage = "the `folder` for the sort's output.txt (default: the current one)"
	root.AddCommand(a.newDiscoServeCommand(), a.newSortCommand(), a.newInputgenCommand())
	return root
}

func (a *app) newDiscoServeCommand() *cobra.Command {
	config := host.Config{Log: a.stderr}
	command := &cobra.Command{
		Use: "serve NAME", Short: "Run this host's daemon", Args: requireArgumentCount(1, 1),
		Example: "  disco serve alpha --socket alpha.sock",
	}
	flags := command.Flags()
	flags.Func("listen", "this host's `ADDR:PORT` (default: the first free 127.0.0.x:7470)", newAddressParser(&config.Listen, host.DefaultPort))
	flags.Func("broadcast", "the broadcast `ADDR`, with :PORT if that differs (default on loopback: 127.255.255.255)", newAddressParser(&config.Broadcast, 0))
	flags.StringVar(&config.Socket, "socket", defaultSocket, "the Unix socket for this host's services")
	flags.DurationVar(&config.Heartbeat, "heartbeat", 250*time.Millisecond, fmt.Sprintf("the same on all hosts; one that misses %d is gone", daemon.MaxMissedHeartbeats))
	flags.Float64Var(&config.Loss, "loss", 0, "drop this share of the datagrams that arrive, to test a service")
	command.RunE = func(command *cobra.Command, args []string) error {
		config.Name = args[0]
		switch {
		case config.Heartbeat < 10*time.Millisecond:
			return errors.New("--heartbeat: must be at least 10ms")
		case !(config.Loss >= 0 && config.Loss <= 1):
			return errors.New("--loss: must be from 0 to 1, as in 0.2")
		}
		server, err := host.Listen(config)
		if err != nil {
			return err
		}
		signal.Ignore(syscall.SIGPIPE) // a log that nobody reads any more must not end it
		a.printEvent(fmt.Sprintf("%s listens on %v, broadcasts to %v and serves %s", server.Name, server.Listen, server.Broadcast, server.Socket), struct {
			Name      string         `json:"name"`
			Listen    netip.AddrPort `json:"listen"`
			Broadcast netip.AddrPort `json:"broadcast"`
			Socket    string         `json:"socket"`
		}{server.Name, server.Listen, server.Broadcast, server.Socket})
		server.Serve(command.Context())
		return nil
	}
	return command
}

func newAddressParser(address *netip.AddrPort, defaultPort uint16) func(string) error {
	return func(text string) (err error) {
		full := text
		if !strings.Contains(text, ":") {
			full = fmt.Sprintf("%s:%d", text, defaultPort)
		}
		if *address, err = netip.ParseAddrPort(full); err != nil || !address.Addr().Is4() {
			return fmt.Errorf("%q is not an IPv4 address, as in 127.0.0.2 or 127.0.0.2:7470", text)
		}
		return nil
	}
}

// printEvent prints one line, for people or as JSON. A service goes on though nobody reads it.
func (a *app) printEvent(text string, data any) {
	if a.json {
		_ = reports.WriteJSONLines(a.stdout, data)
	} else {
		fmt.Fprintln(a.stdout, reports.Sanitize(text))
	}
}

func (a *app) newSortCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "sort", Short: "Run the sort service, and sort each file named on standard input into output.txt", Args: requireArgumentCount(0, 0),
		Example: "  echo input.txt | disco sort --socket alpha.sock",
	}
	socket := command.Flags().String("socket", defaultSocket, "the daemon's Unix socket")
	grain := command.Flags().Int("grain", 250_000, "sort a peer's task of up to this many numbers here, and split a larger one")
	batch := command.Flags().Bool("batch", false, "write output.txt, output-2.txt and so on; exit when standard input ends, or at the first file that fails")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if *grain < 1 {
			return errors.New("--grain: must be at least 1")
		}
		if err := os.MkdirAll(filepath.Clean(a.outputDirectory), 0o777); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		ctx := command.Context()
		sorter, err := host.Connect(ctx, *socket, *grain, a.stderr)
		if err != nil {
			return err
		}
		defer sorter.Close()
		return a.serveSort(ctx, sorter, *batch)
	}
	return command
}

func (a *app) serveSort(ctx context.Context, sorter *host.Sorter, batch bool) error {
	paths := a.readPathsFromStdin()
	files := &sortFiles{directory: a.outputDirectory, batch: batch}
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-sorter.Disconnected():
			return errors.New("the daemon has closed the connection")
		case path, more := <-paths:
			if !more && batch {
				return nil
			} else if !more {
				paths = nil
			} else {
				err = a.sortFile(ctx, sorter, path, files)
			}
		}
		if err != nil && batch {
			return err
		} else if err != nil {
			fmt.Fprintln(a.stderr, "disco:", reports.Sanitize(err.Error()))
		}
	}
}

func (a *app) readPathsFromStdin() <-chan string {
	paths := make(chan string)
	go func() {
		defer close(paths)
		lines := textfile.NewLineScanner(os.Stdin, bufio.MaxScanTokenSize)
		for lines.Scan() {
			if path := strings.TrimSpace(lines.Text()); path != "" {
				paths <- path
			}
		}
		if lines.Err() != nil {
			a.printWarnings("no more file names are read: " + lines.Err().Error())
		}
	}()
	return paths
}

func (a *app) sortFile(ctx context.Context, sorter *host.Sorter, path string, files *sortFiles) error {
	began := time.Now()
	output, err := files.assignOutput(path)
	if err != nil {
		return err
	}
	numbers, err := host.ReadNumbers(path)
	if err != nil {
		return err
	}
	peers := sorter.CountPeers()
	if numbers, err = sorter.Sort(ctx, numbers); err != nil {
		return fmt.Errorf("interrupted before %s was sorted", path)
	}
	backup, err := host.SaveNumbers(output, numbers)
	if err != nil {
		return err
	}
	took := time.Since(began)
	text := fmt.Sprintf("sorted %s into %s in %v (numbers: %d, peers: %d)", path, output, took.Round(time.Millisecond), len(numbers), peers)
	if backup != "" {
		text += "; the previous result is in " + backup
	}
	a.printEvent(text, struct {
		Input   string  `json:"input"`
		Output  string  `json:"output"`
		Numbers int     `json:"numbers"`
		Peers   int     `json:"peers"`
		Seconds float64 `json:"elapsed_seconds"`
		Backup  string  `json:"backup,omitempty"`
	}{path, output, len(numbers), peers, took.Seconds(), backup})
	return nil
}

func (a *app) newInputgenCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "inputgen N", Short: "Print N random numbers from 0 to 2147483647, one a line", Args: requireArgumentCount(1, 1),
		Example: "  disco inputgen 1000000 > input.txt",
	}
	seed := command.Flags().Uint64("seed", 0, "the same seed gives the same numbers (default: a random one)")
	command.RunE = func(command *cobra.Command, args []string) error {
		count, err := strconv.Atoi(args[0])
		if err != nil || count < 0 || count > host.MaxNumbers {
			return fmt.Errorf("the count must be a whole number from 0 to %d, not %q", host.MaxNumbers, args[0])
		}
		if !command.Flags().Changed("seed") {
			*seed = rand.Uint64()
		}
		random := rand.New(rand.NewPCG(*seed, 0))
		return host.WriteNumbers(a.stdout, func(yield func(int64) bool) {
			for i := 0; i < count && yield(int64(random.Int32())); i++ {
			}
		})
	}
	return command
}
