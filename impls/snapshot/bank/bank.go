// Package bank is the program that the snapshot algorithms photograph: nodes
// that pay each other. It also keeps a node's part of a snapshot, and shows it to the checkers.
package bank

import (
	"example.com/squall/checkers/snapshots"
	"example.com/squall/node"
	"example.com/squall/workloads"
)

const openingBalance = 1000

// A Payment is the program's message. Ordinal counts those before it on its channel.
type Payment struct{ Ordinal, Amount int }

// A Branch is one node's share of the program. It may be overdrawn.
type Branch struct {
	env           node.Env
	balance       int
	paymentCounts []int // how many payments to each node

	// The part of the snapshot that is being taken:
	money     int
	inTransit []int
}

// OpenBranch starts a node's branch.
func OpenBranch(env node.Env) *Branch {
	b := &Branch{env: env, paymentCounts: make([]int, env.Size())}
	b.Deposit(Payment{Amount: openingBalance})
	return b
}

// Withdraw makes the payment that a client asks for. The caller sends it.
func (b *Branch) Withdraw(order workloads.Pay) (to node.ID, p Payment) {
	peers := b.env.Peers()
	to = peers[order.Choice%len(peers)]
	p = Payment{b.paymentCounts[to], order.Amount}
	b.paymentCounts[to]++
	b.Deposit(Payment{Amount: -p.Amount})
	return to, p
}

// Deposit takes in a payment.
func (b *Branch) Deposit(p Payment) {
	b.balance += p.Amount
	b.env.Expose(snapshots.Balance, b.balance)
}

// CountPaymentsTo returns how many payments have gone to a node.
func (b *Branch) CountPaymentsTo(to node.ID) int { return b.paymentCounts[to] }

// SaveState begins this node's part of a snapshot with its balance. The moment is [snapshots.Saved] or [snapshots.SavedEarly].
func (b *Branch) SaveState(number int, moment string) {
	b.money, b.inTransit = b.balance, nil
	b.env.Expose(moment, number)
}

// RecordInTransit adds a payment to the state of its channel.
func (b *Branch) RecordInTransit(from node.ID, p Payment) {
	b.money, b.inTransit = b.money+p.Amount, append(b.inTransit, int(from), p.Ordinal)
}

// ReportSnapshot hands in the finished part.
func (b *Branch) ReportSnapshot(number int) {
	b.env.Expose(snapshots.InTransit, b.inTransit)
	b.env.Expose(snapshots.Money, b.money)
	b.env.Expose(snapshots.Recorded, number)
	b.env.Send(workloads.SnapshotCollector, workloads.Done{})
}
