//go:build unix

package cli_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// getTestNodePrefix returns the arguments that run a script of testdata/programs/nodes, up to its file name.
func getTestNodePrefix(t *testing.T, interpreter string) string {
	directory, err := filepath.Abs("testdata/programs/nodes")
	if err != nil {
		t.Fatal(err)
	}
	return "--bin " + interpreter + " " + directory + "/"
}

// Each node does something that Maelstrom allows, and that a guess or a limit of Squall could count against it.
func TestCorrectNodesPass(t *testing.T) {
	t.Parallel()
	node := getTestNodePrefix(t, findPython(t))
	const kafka = " -w kafka --node-count 1 --concurrency 2n --time-limit 2 --recovery 1"
	runCommandCases(t, map[string]commandCase{
		"kafka-poll-limit":  {node + "kafka_poll_limit.py 20 --rate 200" + kafka, 0, ""},
		"kafka-unsent-keys": {node + "kafka_unsent_keys.py --rate 1000" + kafka, 0, ""},
		"slow-restart":      {node + "slow_restart.py -w echo --node-count 1 --time-limit 6 --nemesis kill --nemesis-interval 3", 0, "n0 crashes"},
		"split-write":       {node + "split_write.py -w echo --node-count 1 --time-limit 2", 0, ""},
		"numeric-type":      {node + "numeric_type.py -w g-set --node-count 2 --time-limit 1 --rate 20 --recovery 3", 0, ""},
		"envelope-id":       {node + "envelope_id.py -w echo --node-count 1 --time-limit 1", 0, ""},
		"unique-envelope-id": {
			node + "envelope_id_generator.py -w unique-ids --node-count 2 --time-limit 3 --rate 50 --nemesis kill --nemesis-interval 1 --timeout 1", 0, "crash",
		},
		"follower":       {node + "replica.py follower --node-count 3 --time-limit 1 --rate 200", 0, `"serving" {:valid? true}`},
		"without-client": {node + "replica.py silent --node-count 3 --concurrency 1 --time-limit 1 --rate 100", 0, "n1, n2 had no client"},
	})
}

func TestServicesReadMissingFieldAsNull(t *testing.T) {
	t.Parallel()
	node := getTestNodePrefix(t, findNodeJS(t))
	runCommandCases(t, map[string]commandCase{
		"cas-without-from": {node + "cas_without_from.js -w g-counter --node-count 1 --time-limit 1 --rate 20 --recovery 0.1", 0, ""},
	})
}

func TestBrokenNodesDoNotPass(t *testing.T) {
	t.Parallel()
	node := getTestNodePrefix(t, findPython(t))
	runCommandCases(t, map[string]commandCase{
		"stops-serving": {node + "stops_serving.py --node-count 1 --time-limit 1 --rate 100", 2, "no node served a repeated"},
		"silent-nodes":  {node + "replica.py silent --node-count 3 --time-limit 1 --rate 100", 2, "got no answer from n1, n2"},
		"missing-key": {
			node + "missing_key.py -w txn-rw-register --node-count 1 --time-limit 1 --rate 20 --consistency-models read-uncommitted",
			1, "A missing key must read as null",
		},
	})
}

func findPython(t *testing.T) string {
	return findInterpreter(t, "SQUALL_REQUIRE_PYTHON", exec.Command("python3", "-c", "import sys; print(sys.executable)"))
}

func findNodeJS(t *testing.T) string {
	return findInterpreter(t, "SQUALL_REQUIRE_NODE", exec.Command("node", "-p", "process.execPath"))
}
