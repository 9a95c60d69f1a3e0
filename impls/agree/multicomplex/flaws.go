package multicomplex

import (
	"example.com/squall/harness"
	"example.com/squall/placement/complexes"
)

func selectFirstPath(paths []complexes.Path) []complexes.Path { return paths[:1] }

// SingleFlaws returns the flawed variants of agree/complex.
func SingleFlaws() []harness.Algorithm {
	credulous := correct
	credulous.fromMains = selectFirstPath
	return []harness.Algorithm{credulous.newSingleAlgorithm().Flawed("single-path", "A relay believes one path, not a majority of 2m+1.")}
}

// Flaws returns the flawed variants of agree/multi-complex.
func Flaws() []harness.Algorithm {
	trusting := correct
	trusting.fromGateways = selectFirstPath
	return []harness.Algorithm{trusting.newMultiAlgorithm().Flawed("trusted-gateway", "A main vertex believes one gateway about another complex, not a majority of 2m+1.")}
}
