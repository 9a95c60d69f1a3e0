package program

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
	"example.com/squall/internal/inputfiles"
	"example.com/squall/topology"
)

// The folders of a run that hold something for each node.
const (
	logDirectory  = "node-logs"
	dataDirectory = "data"
)

// Defaults and limits of a program.
const (
	defaultPort         = "peer"
	defaultTimeout      = time.Second
	defaultRecovery     = time.Second
	defaultReadyTimeout = 30 * time.Second
	maxPorts            = 16
)

// A layout is a program with its templates filled in for each node.
type layout struct {
	members Members
	servers [][]cluster.Server // by node
	clients [][]string         // by node: the command that is its client
}

// A keyError is an invalid value of one key of a program.
type keyError struct {
	key string
	error
}

func listPorts(p *cluster.Program) []string {
	if len(p.Ports) == 0 {
		return []string{defaultPort}
	}
	return p.Ports
}

// ValidateProgram implements [cluster.ProgramValidator].
func (rt Runtime) ValidateProgram(spec *cluster.Spec) (key string, err error) {
	p := &spec.Program.Program
	goNodes, goClients := getGoCode(spec).HasFunctions()
	ports := listPorts(p)
	_, runsImages := rt.Launcher.(Network)
	badName := regexp.MustCompile(`^[0-9]|\W|^$`).MatchString
	for _, rule := range []struct {
		broken    bool
		key, text string
	}{
		{!child.CanStop, "", "programs run only on Linux"},
		{p.HasImages() && !runsImages, "servers", "an image runs only on docker; leave out \"on\""},
		{len(ports) > maxPorts, "ports", fmt.Sprintf("must have at most %d", maxPorts)},
		{slices.ContainsFunc(ports, badName), "ports", "must be names such as peer or client_api; Squall picks the numbers"},
		{len(slices.Compact(slices.Sorted(slices.Values(ports)))) < len(ports), "ports", "a name is listed twice"},
		{p.Timeout < 0, "timeout", "must be positive"},
		{p.Recovery < 0, "recovery", "must be positive"},
		{spec.Clients > 0 && !goClients && len(p.Client) == 0, "client", "the workload needs a client: a command here, or one in Go under the scenario's impl"},
		{len(p.Client) > 0 && spec.Clients*spec.NodeCount() > maxClientProcesses, "client", fmt.Sprintf("it is started for each client and node, which is over the limit of %d processes", maxClientProcesses)},
		{spec.Clients == 0 && len(p.Client) > 0, "client", "the workload has no clients"},
		{spec.Clients == 0 && !goNodes, "workload", "it judges the variables that nodes expose, which only nodes written in Go can do"},
	} {
		if rule.broken {
			return rule.key, errors.New(rule.text)
		}
	}
	somewhere := netip.AddrPortFrom(loopback, firstPort)
	l, wrong := newLayout(spec, "", func(int, string) (listen, front netip.AddrPort) { return somewhere, somewhere })
	if wrong != nil {
		return wrong.key, wrong.error
	}
	if i := slices.IndexFunc(l.servers, func(s []cluster.Server) bool { return len(s) == 0 }); i >= 0 && !goNodes {
		return "servers", fmt.Errorf("%v has no command to run", topology.ID(i))
	}
	return "", nil
}

func newLayout(spec *cluster.Spec, dir string, addresses func(node int, port string) (listen, front netip.AddrPort)) (*layout, *keyError) {
	p, n := &spec.Program.Program, spec.NodeCount()
	l := &layout{members: make(Members, n), servers: make([][]cluster.Server, n)}
	for i := range n {
		name := topology.ID(i).String()
		m := Member{
			Name: name, Index: i, Dir: filepath.Join(dir, dataDirectory, name), Home: p.Home, Options: spec.Program.Options,
			Listen: map[string]netip.AddrPort{}, Address: map[string]netip.AddrPort{},
		}
		for _, port := range listPorts(p) {
			m.Listen[port], m.Address[port] = addresses(i, port)
		}
		l.members[i] = m
	}
	for i, m := range l.members.linkMembers() {
		f := templateExpander{Member: m}
		for k, s := range p.Servers {
			if key := fmt.Sprintf("servers[%d].", k); len(s.Nodes) == 0 || slices.Contains(s.Nodes, topology.ID(i)) {
				l.servers[i] = append(l.servers[i], f.expandServer(key, s))
			} else if slices.Max(s.Nodes) >= topology.ID(n) || slices.Min(s.Nodes).IsClient() {
				f.recordError(key+"nodes", fmt.Errorf("the nodes are n0 to n%d", n-1))
			}
		}
		l.clients = append(l.clients, f.expandCommand("client", p.Client))
		if f.firstError != nil {
			return nil, f.firstError
		}
	}
	return l, nil
}

// A templateExpander fills in templates for one node, and keeps the first keyError.
type templateExpander struct {
	Member
	firstError *keyError
}

func (f *templateExpander) recordError(key string, err error) {
	if err != nil && f.firstError == nil {
		f.firstError = &keyError{key, err}
	}
}

var templateErrorPrefix = regexp.MustCompile(`^template: [:\d]*\s*(executing "" )?| in type \S+$`)

func (f *templateExpander) expandText(key, template string) string {
	filled, err := f.expandTemplate(template)
	if err != nil {
		f.recordError(key, fmt.Errorf("%s\nA template has .Name, .Index, .Dir, .Home, .Nodes, .Peers and .Options.NAME, and .Listen.PORT and .Address.PORT for the ports %s",
			templateErrorPrefix.ReplaceAllString(err.Error(), ""), strings.Join(slices.Sorted(maps.Keys(f.Listen)), ", ")))
	}
	return filled
}

func (f *templateExpander) expandMap(key string, templates map[string]string) map[string]string {
	filled := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(templates)) {
		filled[name] = f.expandText(key+"."+name, templates[name])
	}
	return filled
}

// expandCommand fills in each word by itself, so that a value is one argument whatever it holds.
func (f *templateExpander) expandCommand(key string, words []string) (filled []string) {
	for i, word := range words {
		filled = append(filled, f.expandText(fmt.Sprintf("%s[%d]", key, i), word))
		inputfiles.Record(filled[i], filepath.Join(f.Home, filled[i])) // Any argument may name an executable or a script.
	}
	return filled
}

func (f *templateExpander) expandServer(key string, s cluster.Server) cluster.Server {
	if len(s.Command) == 0 && s.Image == "" {
		f.recordError(key+"command", errors.New("a server needs a command, as a list of words, or an image"))
	}
	s.Command, s.Env, s.Files = f.expandCommand(key+"command", s.Command), f.expandMap(key+"env", s.Env), f.expandMap(key+"files", s.Files)
	for name := range s.Files {
		if !filepath.IsLocal(name) {
			f.recordError(key+"files."+name, errors.New("must be a path inside the node's folder"))
		}
	}
	ready := &s.Ready
	ready.TCP, ready.HTTP, ready.Log = f.expandText(key+"ready.tcp", ready.TCP), f.expandText(key+"ready.http", ready.HTTP), f.expandText(key+"ready.log", ready.Log)
	ready.Command, ready.Within = f.expandCommand(key+"ready.command", ready.Command), cmp.Or(ready.Within, defaultReadyTimeout)
	if field, err := validateReadiness(ready, f.Member); err != nil {
		f.recordError(key+"ready"+field, err)
	}
	return s
}
