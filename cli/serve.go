package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/squall/internal/store"
	"example.com/squall/reports"
)

func (a *app) newChaosServeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "serve [DIR]", Short: "Browse the runs in store/, or in another folder, on loopback", Args: requireArgumentCount(0, 1),
		Example: "  chaos serve\n  chaos serve out --port 9000",
	}
	host := command.Flags().StringP("host", "b", "127.0.0.1", "the loopback `address` to listen on")
	port := command.Flags().IntP("port", "p", 8080, "the port to listen on; 0 takes a free one")
	command.RunE = func(command *cobra.Command, args []string) error {
		dir := append(args, store.DefaultRoot)[0]
		if !isLoopback(*host) {
			return fmt.Errorf("--host: %s is not on loopback, and the runs are served to this machine only; use 127.0.0.1, and a tunnel from elsewhere", *host)
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			return fmt.Errorf("%w; \"chaos test\" makes store/, or name another folder of runs", err)
		}
		defer root.Close()
		listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", net.JoinHostPort(*host, strconv.Itoa(*port)))
		if err != nil {
			return fmt.Errorf("--port: %w", err)
		}
		address := "http://" + listener.Addr().String() + "/"
		if a.json {
			a.warnOnWriteError(reports.WriteJSONLines(a.stdout, map[string]string{"url": address}))
		} else {
			fmt.Fprintf(a.stdout, "Serving %s at %s\n", reports.Sanitize(dir), address)
		}
		server := &http.Server{Handler: &runDirectoryHandler{a, dir, root.FS()}, ReadHeaderTimeout: 10 * time.Second}
		context.AfterFunc(command.Context(), func() { _ = server.Close() })
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}
	return command
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// A runDirectoryHandler serves a folder of runs. No link leads it out of the folder.
type runDirectoryHandler struct {
	*app
	dir   string
	files fs.FS
}

func (b *runDirectoryHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(path.Clean("/"+r.URL.Path), "/")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch {
	case !isLoopback((&url.URL{Host: r.Host}).Hostname()): // another site's name, which now leads here
		http.Error(w, "ask for localhost or 127.0.0.1", http.StatusForbidden)
	case name == "":
		b.servePage(w, func(w io.Writer) error { return reports.WriteStorePage(w, b.dir, b.files, store.ListRuns(b.files)) })
	case path.Base(name) == reports.FormatHTML.FileName() && b.hasFile(path.Join(path.Dir(name), "scenario.yaml")):
		if b.hasFile(name) {
			http.ServeFileFS(w, r, b.files, name)
			return
		}
		// A long run's page is not drawn unasked.
		b.servePage(w, func(w io.Writer) error {
			report, _, err := b.loadStoredReport(filepath.Join(b.dir, path.Dir(name)), "", reports.Window{})
			if err != nil {
				return err
			}
			return report[reports.FormatHTML](w)
		})
	default:
		// Nodes write their logs and their data, so nothing in those may run.
		w.Header().Set("Content-Security-Policy", "sandbox allow-same-origin")
		if path.Ext(name) != ".svg" && path.Ext(name) != ".html" {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		}
		http.FileServerFS(b.files).ServeHTTP(w, r)
	}
}

func (b *runDirectoryHandler) hasFile(name string) bool {
	_, err := fs.Stat(b.files, name)
	return err == nil
}

func (b *runDirectoryHandler) servePage(w http.ResponseWriter, write func(io.Writer) error) {
	var page bytes.Buffer
	if err := recoverPanics(write)(&page); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // the reader may have gone
}
