//go:build linux

package main

var storedRun = []string{"chaos run kv/raft --on sim --duration Ns --seed S --out RUN"}

var jobs = []job{
	{"chaos run kv/raft --duration Ns --seed S", 1, 2, nil},
	{"chaos run election/lea --nodes N --seed S", 3, 10, nil},
	{"chaos run kv/raft --on sim --duration Ns --seed S", 1, 10, nil},
	{"chaos run kv/raft --on sim --nodes N --seed S", 3, 5, nil},
	{"chaos replay RUN", 1, 10, storedRun},
	{"chaos report RUN", 1, 10, storedRun},
	{"chaos export RUN", 1, 10, storedRun},
	{"chaos detect RUN possibly(count(leader)>=2)", 1, 10, storedRun},
	{"chaos shrink RUN", 1, 3, []string{"chaos hunt kv/raft+no-checksum --duration Ns --no-shrink --seed S --out RUN"}},
	{"chaos hunt kv/raft --runs N --seed S", 30, 300, nil},
	{"chaos explore mutex/ricart-agrawala --nodes 3 --runs N --seed S", 200, 2000, nil},
	{"chaos suite scenarios --on sim", 3, 30, []string{"input scenarios N"}},
	{"chaos merge shards", 2, 10, []string{"input shards N"}},
	{"chaos check --model cas-register register.jsonl", 1000, 100_000, []string{"input register.jsonl N"}},
	{"chaos check --model kv kv.edn", 1000, 100_000, []string{"input kv.edn N"}},
	{"chaos check --model list-append transactions.edn", 1000, 100_000, []string{"input transactions.edn N"}},
	{"chaos detect trace.jsonl possibly(all(x>8))", 1000, 100_000, []string{"input trace.jsonl N"}},
	{"chaos detect trace.jsonl causal", 1000, 100_000, []string{"input trace.jsonl N"}},
	{"chaos test -w echo --bin echo-node --time-limit 2 --rate N --seed S", 10, 1000, []string{"input echo-node N"}},
	{"bench compare kv/raft kv/sequencer --count N --seed S", 2, 10, nil},
	{"bench diff results/old.txt results/new.txt", 10, 1000, []string{"input results N"}},
	{"bench disk model nvme --rate 200000 --read-share 0.7 --requests N --seed S", 10_000, 200_000, nil},
	{"bench disk model sata-ssd --trace disk.trace", 1000, 100_000, []string{"input disk.trace N"}},
	{"bench disk fit depths.jsonl", 3, 6, []string{"input depths.jsonl N"}},
	{"bench pool --requests N --seed S", 10_000, 200_000, nil},
	{"bench threads --requests N --seed S", 10_000, 100_000, nil},
	{"bench cosched --requests N --seed S", 10_000, 100_000, nil},
	{"bench assign --generate N --processors 4 --seed S", 8, 25, nil},
	{"bench schedule --generate N --processors 4 --seed S", 10, 100, nil},
	{"bench complexes graph.dot --want 1..2", 10, 30, []string{"input graph.dot N"}},
	{"disco inputgen N", 1000, 1_000_000, nil},
}
