package compare

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// A configurationParser identifies the configuration of each result.
type configurationParser struct {
	ignoredKeys []string
	// byText holds the keys and values of each distinct configuration.
	byText    map[string]map[string]string
	totalSize int
	// Consecutive results usually share their configuration.
	previousEntries []benchfmt.Config
	previousText    string
}

// identifyConfiguration returns a text that is equal for equal configurations, whatever the order of their lines.
func (p *configurationParser) identifyConfiguration(result *benchfmt.Result) (string, error) {
	isSameEntry := func(a, b benchfmt.Config) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }
	if len(p.byText) > 0 && slices.EqualFunc(result.Config, p.previousEntries, isSameEntry) {
		return p.previousText, nil
	}
	if len(result.Config) > maxConfigurationKeys {
		return "", fmt.Errorf("over the limit of %d configuration keys, each a line such as \"goarch: amd64\"", maxConfigurationKeys)
	}
	values := map[string]string{}
	for _, entry := range result.Config {
		if !slices.Contains(p.ignoredKeys, entry.Key) {
			values[entry.Key] = string(bytes.TrimSpace(entry.Value))
		}
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		text.WriteString(key + ":" + values[key] + "\n")
	}
	p.totalSize += text.Len()
	if p.totalSize > maxConfigurationText {
		return "", fmt.Errorf("over the limit of %d MiB of configuration, counted anew at each change", maxConfigurationText>>20)
	}
	p.previousEntries, p.previousText = result.Clone().Config, text.String()
	p.byText[p.previousText] = values
	return p.previousText, nil
}

// findVaryingKeys returns the sorted keys whose value is not the same in all configurations.
func findVaryingKeys(configurations ...map[string]string) []string {
	varying := map[string]bool{}
	for _, configuration := range configurations {
		for _, source := range []map[string]string{configuration, configurations[0]} {
			for key := range source {
				if configuration[key] != configurations[0][key] {
					varying[key] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(varying))
}

// newLabeler returns a function that names a benchmark with as much of its configuration as varies in the files,
// as in "example.com/p/Get-8 goarch=arm64".
func newLabeler(before, after *Benchmarks) func(benchmarkID) string {
	configurations := maps.Clone(before.configurations)
	maps.Copy(configurations, after.configurations)
	varyingKeys := findVaryingKeys(slices.Collect(maps.Values(configurations))...)
	return func(id benchmarkID) string {
		name, suffix := id.name, ""
		for _, key := range varyingKeys {
			switch value := configurations[id.configuration][key]; {
			case value == "":
			case key == "pkg":
				name = path.Join(value, name)
			default:
				suffix += " " + key + "=" + value
			}
		}
		return name + suffix
	}
}

// explainNoCommonBenchmark returns the error for files that share no series. Neither may be empty.
func explainNoCommonBenchmark(before, after *Benchmarks) error {
	prefix := fmt.Sprintf("%s and %s have no benchmark in common", before.path, after.path)
	first := before.order[0]
	index := slices.IndexFunc(after.order, func(s series) bool { return s.name == first.name && s.unit == first.unit })
	if index < 0 {
		second := after.order[0]
		return fmt.Errorf("%s: the first has %s (%s), and the second %s (%s)", prefix, first.name, first.unit, second.name, second.unit)
	}
	oldValues, newValues := before.configurations[first.configuration], after.configurations[after.order[index].configuration]
	keys := findVaryingKeys(oldValues, newValues)
	return fmt.Errorf("%s: %s is %q in the first and %q in the second\nIf their results are comparable, pass --ignore %s",
		prefix, keys[0], oldValues[keys[0]], newValues[keys[0]], strings.Join(keys, ","))
}
