// Package campaign stores the parts of a hunt or a suite that ran on different
// machines, and joins them into one result.
package campaign

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
	"go.yaml.in/yaml/v4"

	"example.com/squall/harness"
	"example.com/squall/harness/compare"
	"example.com/squall/internal/atomicfile"
	"example.com/squall/internal/textfile"
)

const (
	// shardFile is written last, so it marks a shard that ran to its end.
	shardFile        = "shard.json"
	formatVersion    = 1
	maxShardFileSize = 256 << 20
	// checksumPlaceholder stands where the checksum will, while that is worked out.
	checksumPlaceholder = "????????????????"
)

// A ShardResult is what one shard found. It has one of Hunt, Suite and Bench.
type ShardResult struct {
	Format int `json:"format"`
	// Checksum covers the rest of the file, but for white space.
	Checksum string        `json:"checksum"`
	Shard    harness.Shard `json:"shard"`
	// Campaign is a hash of what was asked, which all the shards of one campaign share.
	Campaign string `json:"campaign"`
	Build    string `json:"build"`
	// Dir is the folder that it is stored in.
	Dir string `json:"dir"`

	Hunt *harness.Result `json:"hunt,omitempty"`
	// Suite and Bench list the whole campaign, with results only for what this shard ran.
	Suite []harness.Entry `json:"suite,omitempty"`
	Bench []Experiment    `json:"bench,omitempty"`
}

// An Experiment is one of a bench suite's. Its Comparison is nil if it was not run.
type Experiment struct {
	Name       string              `json:"name"`
	Comparison *compare.Comparison `json:"comparison,omitempty"`
}

// NewHuntResult returns the part of a hunt.
func NewHuntResult(shard harness.Shard, asked harness.Scenario, result *harness.Result) *ShardResult {
	return &ShardResult{Shard: shard, Campaign: hashYAML(asked), Hunt: result}
}

// NewSuiteResult returns the part of a suite.
func NewSuiteResult(shard harness.Shard, entries []harness.Entry) *ShardResult {
	var asked []harness.Scenario
	for i := range entries {
		asked = append(asked, entries[i].Scenario())
	}
	return &ShardResult{Shard: shard, Campaign: hashYAML(asked), Suite: entries}
}

// NewBenchResult returns the part of a bench suite, given the comparisons that the shard made, in order.
func NewBenchResult(shard harness.Shard, asked []*compare.Experiment, made []*compare.Comparison) *ShardResult {
	p := &ShardResult{Shard: shard, Campaign: hashYAML(asked)}
	for i, e := range asked {
		p.Bench = append(p.Bench, Experiment{Name: e.Name})
		if shard.ContainsIndex(i) && len(made) > 0 {
			p.Bench[i].Comparison, made = made[0], made[1:]
		}
	}
	return p
}

func hashYAML[T any](asked T) string {
	text, err := yaml.Marshal(asked)
	if err != nil {
		panic(err) // every field is of a type that encodes
	}
	return fmt.Sprintf("%016x", xxhash.Sum64(text))
}

// Save stores the part in the folder of the shard's output.
func (p *ShardResult) Save(dir string) error {
	p.Format, p.Checksum, p.Build, p.Dir = formatVersion, checksumPlaceholder, harness.BuildID(), dir
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	p.Checksum = computeChecksum(data)
	data = bytes.Replace(data, []byte(checksumPlaceholder), []byte(p.Checksum), 1)
	return atomicfile.WriteBytes(filepath.Join(dir, shardFile), append(data, '\n'))
}

func computeChecksum(data []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, data) // it is known to be JSON
	return fmt.Sprintf("%016x", xxhash.Sum64(compact.Bytes()))
}

// LoadShards reads the parts that are stored in a folder, or at any depth below it. A part's file stands for its folder.
func LoadShards(dir string) (parts []*ShardResult, err error) {
	if filepath.Base(dir) == shardFile {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, err // a log beside the shards, which a shell's * also names
	}
	p, err := readShard(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return []*ShardResult{p}, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && err == nil {
			var below []*ShardResult
			below, err = LoadShards(filepath.Join(dir, entry.Name()))
			parts = append(parts, below...)
		}
	}
	return parts, err
}

func readShard(dir string) (*ShardResult, error) {
	path := filepath.Join(dir, shardFile)
	data, err := textfile.ReadFile(path, maxShardFileSize)
	if err != nil {
		return nil, err
	}
	p := new(ShardResult)
	err = json.Unmarshal(data, p)
	switch {
	case p.Format > formatVersion:
		return nil, fmt.Errorf("%s has format %d, and this release reads format %d", path, p.Format, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s was cut off or changed: %w", path, err)
	case p.Shard.Count == 0 || p.describeKind() == "":
		return nil, fmt.Errorf("%s is not the result of a shard", path)
	case p.Checksum != computeChecksum(bytes.Replace(data, []byte(p.Checksum), []byte(checksumPlaceholder), 1)):
		return nil, fmt.Errorf("%s was changed after it was stored", path)
	}
	if p.Hunt != nil {
		p.Hunt.Migrate()
	}
	p.rebasePaths(dir)
	return p, nil
}

func (p *ShardResult) describeKind() string {
	switch {
	case p.Hunt != nil:
		return "a hunt of " + p.Hunt.Impl
	case len(p.Suite) > 0:
		return "a suite"
	case len(p.Bench) > 0:
		return "a bench suite"
	default:
		return ""
	}
}

// rebasePaths has the part's paths follow its folder, which was copied from another machine.
func (p *ShardResult) rebasePaths(dir string) {
	move := func(path *string) {
		if inside, err := filepath.Rel(p.Dir, *path); *path != "" && err == nil {
			*path = filepath.Join(dir, inside)
		}
	}
	results := []*harness.Result{p.Hunt}
	for _, e := range p.Suite {
		results = append(results, e.Result)
	}
	for _, r := range results {
		if r != nil {
			move(&r.Dir)
			move(&r.Regression)
		}
	}
	for _, e := range p.Bench {
		for i := 0; e.Comparison != nil && i < len(e.Comparison.Cells); i++ {
			move(&e.Comparison.Cells[i].Dir)
		}
	}
	p.Dir = dir
}
