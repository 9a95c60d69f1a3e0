package harness

import (
	"errors"
	"fmt"
	"strconv"
)

// A Shard is one part of a hunt or a suite that is spread over machines. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// MaxShards is far more than any scheduler's array holds by default.
const MaxShards = 100_000

// ContainsIndex reports whether the item at that place in a list is this shard's.
func (s Shard) ContainsIndex(place int) bool { return place%max(s.Count, 1) == s.Index }

// toGlobalIndex returns where the shard's nth item is in the whole list.
func (s Shard) toGlobalIndex(nth int) int { return nth*max(s.Count, 1) + s.Index }

func (s Shard) validate() error {
	if s != (Shard{}) && (s.Index < 0 || s.Index >= s.Count || s.Count > MaxShards) {
		return fmt.Errorf("%v is not I/N with I from 0 to N-1, and N at most %d", s, MaxShards)
	}
	return nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// MarshalText writes the shard as I/N.
func (s Shard) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads I/N.
func (s *Shard) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text)+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Count == 0 {
		return fmt.Errorf("%q is not I/N with I from 0 to N-1", text)
	}
	return s.validate()
}

// shardsVariable gives the number of shards where the scheduler does not.
const shardsVariable = "SQUALL_SHARDS"

// DetectScheduledShard returns the shard that this process is as a task of a Slurm job
// array or a Kubernetes Indexed Job, and which of those it is. Otherwise it returns the whole.
func DetectScheduledShard(getenv func(string) string) (s Shard, scheduler string, err error) {
	number := func(name string) int {
		n, wrong := strconv.Atoi(getenv(name))
		if wrong != nil && err == nil {
			err = fmt.Errorf("%s is %q, and not a number", name, getenv(name))
		}
		return n
	}
	const slurmTask, kubernetesTask = "SLURM_ARRAY_TASK_ID", "JOB_COMPLETION_INDEX"
	const slurm, kubernetes = "a Slurm job array", "a Kubernetes Indexed Job"
	counted := getenv(shardsVariable) != ""
	switch {
	case getenv(slurmTask) != "" && counted: // so that some tasks can be submitted again
		s, scheduler = Shard{number(slurmTask), number(shardsVariable)}, slurm
	case getenv(slurmTask) != "":
		first, last, count := number("SLURM_ARRAY_TASK_MIN"), number("SLURM_ARRAY_TASK_MAX"), number("SLURM_ARRAY_TASK_COUNT")
		s, scheduler = (Shard{number(slurmTask) - first, count}), slurm
		if err == nil && last-first+1 != count {
			err = errors.New("its tasks are not numbered in a row; set " + shardsVariable + " to the number of shards")
		}
	case getenv(kubernetesTask) != "" && counted:
		s, scheduler = Shard{number(kubernetesTask), number(shardsVariable)}, kubernetes
	case getenv(kubernetesTask) != "":
		scheduler, err = kubernetes, errors.New("it does not tell its size; set "+shardsVariable+" to its completions")
	default:
		return s, "", nil
	}
	if err == nil {
		err = s.UnmarshalText([]byte(s.String()))
	}
	if err != nil {
		return s, scheduler, fmt.Errorf("this is a task of %s, but %w, or give --shard I/N", scheduler, err)
	}
	return s, scheduler, nil
}
