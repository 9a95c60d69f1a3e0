package program

import (
	"net/netip"
	"slices"
	"strings"
	"text/template"
)

// A Member is one node, as templates, clients and a node written in Go see it.
type Member struct {
	Name  string // as in "n0"
	Index int
	// Dir is its working folder, which outlasts its crashes. Home is the scenario's folder.
	Dir, Home string
	// For each of the program's ports, Listen is the address to bind, and
	// Address the one to tell peers: the nemesis stands between the two.
	Listen, Address map[string]netip.AddrPort
	Options         map[string]string

	all Members
}

// Members are nodes, in order.
type Members []Member

// linkMembers lets each member find the others.
func (all Members) linkMembers() Members {
	for i := range all {
		all[i].all = all
	}
	return all
}

// Nodes returns every node, this one too.
func (m Member) Nodes() Members { return slices.Clone(m.all) }

// Peers returns the other nodes.
func (m Member) Peers() Members { return slices.Delete(m.Nodes(), m.Index, m.Index+1) }

// Addresses returns each node's Address for a port.
func (all Members) Addresses(port string) (addresses []string) {
	for _, m := range all {
		address, known := m.Address[port]
		if !known {
			panic("there is no port named " + port) // which a template reports as its error
		}
		addresses = append(addresses, address.String())
	}
	return addresses
}

// Join returns the same with commas between.
func (all Members) Join(port string) string { return strings.Join(all.Addresses(port), ",") }

// expandTemplate returns what a template says of this node.
func (m Member) expandTemplate(text string) (string, error) {
	var filled strings.Builder
	parsed, err := template.New("").Option("missingkey=error").Parse(text)
	if err == nil {
		err = parsed.Execute(&filled, m)
	}
	return filled.String(), err
}
