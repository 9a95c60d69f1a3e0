package synthetic

import (
	"fmt"
	"slices"
	"strings"

	"example.com/squall/checkers"
	"example.com/squall/history"
)

// ParseScript returns the history of a test's few steps, which semicolons part. A
// step is an event, "0 invoke write 3", or a call and its success, "0 write 3".
// It panics if a step is malformed.
func ParseScript(steps string) history.History {
	var log strings.Builder
	for step := range strings.SplitSeq(steps, ";") {
		words := strings.Fields(step)
		if slices.Contains([]string{"invoke", "ok", "fail", "info"}, words[1]) {
			fmt.Fprintf(&log, "%s :%s :%s %s\n", words[0], words[1], words[2], strings.Join(words[3:], " "))
			continue
		}
		result := strings.Join(words[2:], " ")
		argument := result
		if returnsValue(history.Event{Type: history.OK, F: words[1]}) {
			argument = "nil"
		}
		fmt.Fprintf(&log, "%[1]s :invoke :%[2]s %[3]s\n%[1]s :ok :%[2]s %[4]s\n", words[0], words[1], argument, result)
	}
	file, err := history.Read(strings.NewReader(log.String()), history.Log)
	if err != nil {
		panic(err)
	}
	return file.History
}

// FormatResult returns a check's verdict and explanation, or its error, as one text.
func FormatResult(result checkers.Result, err error) string {
	if err != nil {
		return err.Error()
	}
	return result.Verdict.String() + " " + result.Explanation
}

// ParsePhasedScript returns the history of a [ParseScript] in which a bar parts the main phase
// from the final one, and the index of the final phase's first event.
func ParsePhasedScript(steps string) (h history.History, final int) {
	main, _, _ := strings.Cut(steps, "|")
	return ParseScript(strings.Replace(steps, "|", ";", 1)), len(ParseScript(main))
}
