package docker

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
)

// A filter is an nftables chain in this process's network namespace.
type filter struct {
	conn       *nftables.Conn
	chain      *nftables.Chain
	peerOffset uint32 // of the peer's address, in an IPv4 header
	rules      []rule
}

// newFilter drops nothing yet. It keeps its connection, since closing one waits for the kernel to free old rules.
func newFilter(way direction) (*filter, error) {
	conn, err := nftables.New(nftables.AsLasting())
	if err != nil {
		return nil, fmt.Errorf("the kernel offers no nftables: %w", err)
	}
	f := &filter{conn: conn, peerOffset: 16, chain: &nftables.Chain{
		Name: "faults", Table: &nftables.Table{Name: "squall", Family: nftables.TableFamilyIPv4},
		Type: nftables.ChainTypeFilter, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityFilter,
	}}
	if way == incoming {
		f.peerOffset, f.chain.Hooknum = 12, nftables.ChainHookInput
	}
	return f, nil
}

// Block implements [udp.Filter].
func (f *filter) Block(peers []netip.Addr) error {
	var rules []rule
	for _, peer := range peers {
		rules = append(rules, rule{Peer: peer, DropProbability: 1})
	}
	return f.replaceRules(rules)
}

// replaceRules replaces all rules, which the kernel does at one stroke.
func (f *filter) replaceRules(rules []rule) error {
	f.conn.AddTable(f.chain.Table)
	f.conn.FlushChain(f.conn.AddChain(f.chain))
	for _, r := range rules {
		match := []expr.Any{
			&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: f.peerOffset, Len: 4},
			&expr.Cmp{Register: 1, Op: expr.CmpOpEq, Data: r.Peer.AsSlice()},
		}
		if r.DropProbability < 1 {
			match = append(match,
				&expr.Meta{Register: 1, Key: expr.MetaKeyPRANDOM},
				&expr.Cmp{Register: 1, Op: expr.CmpOpLt, Data: binary.BigEndian.AppendUint32(nil, uint32(r.DropProbability*math.MaxUint32))})
		}
		f.conn.AddRule(&nftables.Rule{Table: f.chain.Table, Chain: f.chain, Exprs: append(match, new(expr.Counter), &expr.Verdict{Kind: expr.VerdictDrop})})
	}
	if err := f.conn.Flush(); err != nil {
		return fmt.Errorf("cannot set the packet filter: %w", err)
	}
	f.rules = rules
	return nil
}

// listEffectiveFaults returns the strikes whose rules have dropped a packet.
func (f *filter) listEffectiveFaults() (strikes []int, err error) {
	if len(f.rules) == 0 {
		return nil, nil
	}
	inKernel, err := f.conn.GetRules(f.chain.Table, f.chain)
	if err != nil {
		return nil, fmt.Errorf("cannot read the packet filter: %w", err)
	}
	for i, r := range inKernel {
		for _, e := range r.Exprs {
			if counter, ok := e.(*expr.Counter); ok && counter.Packets > 0 {
				strikes = append(strikes, f.rules[i].FaultIndex)
			}
		}
	}
	return strikes, nil
}
