package checkers

import "example.com/squall/history"

// CheckEachKey checks each key of a history by itself and returns the worst result.
// A key whose check has no evidence either way makes the whole unknown.
func CheckEachKey(name string, h history.History, check func([]history.Operation) (Result, error)) (Result, error) {
	operations, err := h.Operations()
	if err != nil || len(operations) == 0 {
		return NewNoSuccessResult(name, 0), err
	}
	var results []Result
	for _, ops := range h.GroupByKey(operations) {
		result, err := check(ops)
		if err != nil {
			return Result{}, err
		}
		if result.Verdict != Pass {
			result.Explanation = h.FormatKeyPrefix(ops[0]) + result.Explanation
		}
		results = append(results, result)
	}
	return Worst(results), nil
}
