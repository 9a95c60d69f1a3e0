package disco

import (
	"math/rand/v2"
	"slices"

	"example.com/squall/harness"
	"example.com/squall/impls/disco/daemon"
	"example.com/squall/impls/disco/quicksort"
)

// MembershipFlaws returns the flawed variants of disco/membership.
func MembershipFlaws() []harness.Algorithm {
	a, r := Membership().Flawed("no-repeat", "As documented: each announcement is made once, with no heartbeat."), correct
	r.sendHeartbeat = func(*daemon.Daemon) {}
	a.Configure = r.configureMembers
	return []harness.Algorithm{a}
}

// SortFlaws returns the flawed variants of disco/sort.
func SortFlaws() []harness.Algorithm {
	return []harness.Algorithm{
		newFlawedSort("no-resend", "A task is sent once, so one lost task or result hangs the sort.", func(r *rules) {
			r.resend = func(*quicksort.Sorter) {}
		}),
		newFlawedSort("two-way-split", "Keys equal to the pivot go to the lower side, so 5,5 is handed on whole.", func(r *rules) {
			r.divide = partitionTwoWay
		}),
	}
}

func newFlawedSort(name, summary string, replace func(*rules)) harness.Algorithm {
	a, r := Sort().Flawed(name, summary), correct
	replace(&r)
	a.Configure = r.configureSorters
	return a
}

// partitionTwoWay's pivot is under the greatest key if it can be, so only equal keys defeat it.
func partitionTwoWay(numbers []int64, random *rand.Rand) (lower, middle, upper []int64) {
	pivot := numbers[random.IntN(len(numbers))]
	if pivot == slices.Max(numbers) {
		pivot = slices.Min(numbers)
	}
	for _, n := range numbers {
		if n <= pivot {
			lower = append(lower, n)
		} else {
			upper = append(upper, n)
		}
	}
	return lower, nil, upper
}
