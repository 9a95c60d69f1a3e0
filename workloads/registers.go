package workloads

import "math/rand/v2"

// Registers returns [KV] with only reads and writes, for an algorithm that has no
// compare-and-set. Its clients send each request once, so nodes need not recognise a repeat.
func Registers() Service {
	s := KV()
	s.Name, s.Functions, s.Retry, s.Draw = "registers", []string{Read, Write}, false, generateReadOrWrite
	return s
}

func generateReadOrWrite(earlier []Operation, keys int, random *rand.Rand) Operation {
	op := generateKVOperation(earlier, keys, random)
	if op.F == CAS {
		op.F, op.From = Write, 0
	}
	return op
}
