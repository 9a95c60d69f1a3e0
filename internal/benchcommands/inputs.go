//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"example.com/squall/internal/testutil/synthetic"
	"example.com/squall/internal/testutil/testnodes"
)

// makeInput writes the file or folder of that name, with n of whatever it holds.
func makeInput(name string, n int) {
	random := rand.New(rand.NewPCG(*seed, uint64(n)))
	switch name {
	case "scenarios":
		for i := range n {
			writeFile(fmt.Sprintf("%s/%d.yaml", name, i), func(w io.Writer) { fmt.Fprintf(w, "impl: kv/raft\nseed: %d\n", random.Uint32()) })
		}
	case "shards":
		for i := range n {
			runCommand(".", fmt.Sprintf("chaos hunt election/lea --runs 1000 --seed S --shard %d/N --out shards/%[1]d", i), n)
		}
	case "results":
		writeFile(name+"/old.txt", func(w io.Writer) { writeBenchmarkResults(w, n, random) })
		writeFile(name+"/new.txt", func(w io.Writer) { writeBenchmarkResults(w, n, random) })
	case "echo-node":
		exitOnError(os.Symlink(must(os.Executable()), name))
	default:
		writeFile(name, func(w io.Writer) { fileGenerators[name](w, n, random) })
	}
}

// serveEcho returns at once, unless this process was started as the input echo-node.
func serveEcho() {
	if os.Getenv("SQUALL_DATA_DIR") != "" {
		testnodes.EchoProgram()
		os.Exit(0)
	}
}

func writeFile(path string, fill func(io.Writer)) {
	exitOnError(os.MkdirAll(filepath.Dir(path), 0o777))
	file := must(os.Create(path))
	buffered := bufio.NewWriter(file)
	fill(buffered)
	exitOnError(buffered.Flush())
	exitOnError(file.Close())
}

var fileGenerators = map[string]func(w io.Writer, n int, random *rand.Rand){
	"register.jsonl": func(w io.Writer, n int, random *rand.Rand) {
		exitOnError(synthetic.HistoryOptions{Model: "cas-register", Clients: 10, Operations: n, Keys: 10, Values: 5, CrashProbability: 0.002}.GenerateHistory(random.Uint64()).WriteJSONL(w))
	},
	"kv.edn": func(w io.Writer, n int, random *rand.Rand) {
		for _, e := range (synthetic.HistoryOptions{Model: "kv", Clients: 10, Operations: n, Keys: 10}).GenerateHistory(random.Uint64()) {
			fmt.Fprintf(w, "{:process %v, :type :%v, :f :%s, :key %s, :value %s}\n", e.Process, e.Type, e.F, e.Key, e.Value)
		}
	},
	"transactions.edn": writeTransactions,
	"trace.jsonl":      writeTraceEvents,
	"disk.trace": func(w io.Writer, n int, random *rand.Rand) {
		for i := range n {
			fmt.Fprintln(w, i*200_000, 0, 8*random.IntN(1<<20), 8<<random.IntN(3), random.IntN(2))
		}
	},
	"depths.jsonl": func(w io.Writer, n int, random *rand.Rand) {
		for depth := 1.0; depth <= float64(n); depth++ {
			mean := (80e-6 + 20e-6*depth) * (1 + random.Float64()/20)
			fmt.Fprintf(w, `{"depth": %v, "iops": %v, "mean_seconds": %v, "p99_seconds": %v, "size_bytes": 4096, "read_share": 1}`+"\n", depth, depth/mean, mean, 2*mean)
		}
	},
	"graph.dot": func(w io.Writer, n int, random *rand.Rand) {
		fmt.Fprintln(w, "digraph {")
		for i := range n * n {
			if from, to := i/n, i%n; from != to && random.IntN(10) < 7 {
				fmt.Fprintf(w, "v%d -> v%d\n", from, to)
			}
		}
		fmt.Fprintln(w, "}")
	},
}

// writeTransactions has ten open at a time. Each appends to one list and reads another, and a list is left at 32 elements.
func writeTransactions(w io.Writer, n int, random *rand.Rand) {
	lists, keys := map[int][]int{}, random.Perm(10)
	for first := 0; first < n; first += 10 {
		var completions strings.Builder
		for process := range 10 {
			slot, read, element := random.IntN(len(keys)), keys[random.IntN(len(keys))], first+process
			key := keys[slot]
			lists[key] = append(lists[key], element)
			if len(lists[key]) == 32 {
				keys[slot] = len(keys) + element
			}
			const line = "{:process %d, :type :%s, :f :txn, :value [[:append %d %d] [:r %d %v]]}\n"
			fmt.Fprintf(w, line, process, "invoke", key, element, read, "nil")
			fmt.Fprintf(&completions, line, process, "ok", key, element, read, lists[read])
		}
		fmt.Fprint(w, completions.String())
	}
}

// writeTraceEvents has n events on ten nodes.
func writeTraceEvents(w io.Writer, n int, random *rand.Rand) {
	for i := range 10 {
		fmt.Fprintf(w, `{"node": "p%d", "kind": "init", "vars": {"x": 0}}`+"\n", i)
	}
	for i := range n / 2 {
		const line = `{"node": "p%d", "kind": %q, "msg": %d, "peer": "p%d", "vars": {"x": %d}}` + "\n"
		from, to := random.IntN(10), random.IntN(10)
		fmt.Fprintf(w, line, from, "send", i, to, random.IntN(10))
		fmt.Fprintf(w, line, to, "recv", i, from, random.IntN(10))
	}
}

func writeBenchmarkResults(w io.Writer, n int, random *rand.Rand) {
	for i := range 10 * n {
		fmt.Fprintf(w, "BenchmarkCase%d 1 %d ns/op %d B/op\n", i/10, 1000+random.IntN(100), 500+random.IntN(10))
	}
}
