package compare

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"

	"example.com/squall/internal/textfile"
)

// Benchmarks are the samples in one file of Go benchmark text.
type Benchmarks struct {
	path    string
	order   []series
	samples map[series][]float64
	// configurations holds the keys and values of each series.configuration.
	configurations map[string]map[string]string
	units          benchfmt.UnitMetadataMap
	failures       []Gap
	// unreadableNames are the benchmarks of the result lines that could not be parsed.
	unreadableNames []string
	warnings        []string
}

// Limits of a file.
const (
	maxBenchmarkText     = 256 << 20
	maxBenchmarkLines    = 4_000_000
	maxSeries            = 500_000
	maxConfigurationKeys = 100
	maxConfigurationText = 32 << 20
)

// A benchmarkID is a name under one set of configuration lines, such as "goarch: arm64".
type benchmarkID struct{ configuration, name string }

// A series is one unit of one benchmark.
type series struct {
	benchmarkID
	unit string
}

// ReadBenchmarks reads what "go test -bench" or a comparison wrote.
// Like benchstat, it splits results by every configuration key but ignoredKeys.
func ReadBenchmarks(path string, ignoredKeys ...string) (*Benchmarks, error) {
	text, err := textfile.ReadFile(path, maxBenchmarkText)
	if err != nil {
		return nil, err
	}
	if bytes.Count(text, []byte("\n")) > maxBenchmarkLines {
		return nil, fmt.Errorf("%s: over the limit of %d lines", path, maxBenchmarkLines)
	}
	b := &Benchmarks{path: path, samples: map[series][]float64{}, configurations: map[string]map[string]string{}}
	parsedLines, syntaxErrors, err := b.parse(text, slices.Concat(ignoredKeys, crashKeys))
	if err != nil {
		return nil, err
	}
	b.failures = findFailures(text)
	syntaxErrors = append(syntaxErrors, b.findUnreadableResults(text, parsedLines)...)
	switch {
	case len(b.order) == 0 && len(b.failures) > 0: // A diff reports them.
	case len(b.order) == 0 && len(syntaxErrors) > 0:
		return nil, syntaxErrors[0]
	case len(b.order) == 0:
		return nil, fmt.Errorf("%s has no benchmark; each is a line that starts as in \"BenchmarkName 100 25.1 ns/op\"", path)
	case len(syntaxErrors) > 0:
		b.warnings = []string{fmt.Sprintf("%v (lines like that, which are left out: %d)", syntaxErrors[0], len(syntaxErrors))}
	}
	return b, nil
}

// parse adds the results in text, and returns the sorted numbers of their lines.
func (b *Benchmarks) parse(text []byte, ignoredKeys []string) (parsedLines []int, syntaxErrors []*benchfmt.SyntaxError, err error) {
	configurations := &configurationParser{ignoredKeys: ignoredKeys, byText: b.configurations}
	reader := benchfmt.NewReader(bytes.NewReader(text), b.path)
	for reader.Scan() {
		_, line := reader.Result().Pos()
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			syntaxErrors = append(syntaxErrors, record) // A benchmark that prints, or fails, leaves such a line.
		case *benchfmt.UnitMetadata:
			err = validateUnitMetadata(record)
		case *benchfmt.Result:
			parsedLines = append(parsedLines, line)
			err = b.addResult(record, configurations)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s:%d: %w", b.path, line, err)
		}
	}
	if errors.Is(reader.Err(), bufio.ErrTooLong) {
		return nil, nil, fmt.Errorf("%s: a line is over the limit of %d KiB", b.path, bufio.MaxScanTokenSize>>10)
	}
	b.units = reader.Units()
	return parsedLines, syntaxErrors, reader.Err()
}

func (b *Benchmarks) addResult(result *benchfmt.Result, configurations *configurationParser) error {
	configuration, err := configurations.identifyConfiguration(result)
	if err != nil {
		return err
	}
	id := benchmarkID{configuration, result.Name.String()}
	for _, value := range result.Values {
		if math.IsNaN(value.Value) || math.Abs(value.Value) > 1e300 {
			return fmt.Errorf("%v %s is not a finite measurement", value.Value, value.Unit)
		}
		_, unit := benchunit.Tidy(1, value.Unit) // The reader does not normalize the unit of a 0.
		s := series{id, unit}
		if b.samples[s] == nil {
			b.order = append(b.order, s)
		}
		if len(b.order) > maxSeries {
			return fmt.Errorf("over the limit of %d figures, each a unit of a benchmark", maxSeries)
		}
		b.samples[s] = append(b.samples[s], value.Value)
	}
	return nil
}

var (
	// Go requires that no lower-case letter follows "Benchmark", so prose such as "Benchmarking" does not match.
	resultPrefixPattern = regexp.MustCompile(`^Benchmark([^\p{Ll}\s]\S*)[ \t]+\S`)
	// displacedResultPattern matches a result after indentation, a timestamp or other output, which benchfmt skips silently.
	displacedResultPattern = regexp.MustCompile(`Benchmark([^\p{Ll}\s]\S*)\s+\d+\s+[-+.\deE]+\s+\S`)
)

// findUnreadableResults records the names on result lines that were not parsed.
// It returns an error for each such line that benchfmt does not report.
func (b *Benchmarks) findUnreadableResults(text []byte, parsedLines []int) (syntaxErrors []*benchfmt.SyntaxError) {
	lineNumber := 0
	for line := range bytes.Lines(text) {
		lineNumber++
		if _, parsed := slices.BinarySearch(parsedLines, lineNumber); parsed || !bytes.Contains(line, []byte("Benchmark")) {
			continue
		}
		if match := resultPrefixPattern.FindSubmatch(line); match != nil {
			b.unreadableNames = append(b.unreadableNames, string(match[1]))
		} else if match := displacedResultPattern.FindSubmatch(line); match != nil {
			b.unreadableNames = append(b.unreadableNames, string(match[1]))
			syntaxErrors = append(syntaxErrors, &benchfmt.SyntaxError{
				FileName: b.path, Line: lineNumber, Msg: `a result must start its line; remove what precedes "Benchmark"`,
			})
		}
	}
	return syntaxErrors
}
