package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/squall/harness"
	"example.com/squall/harness/campaign"
	"example.com/squall/reports"
)

// addShardFlag gives a command the --shard flag. Without it the scheduler's variables decide.
func (a *app) addShardFlag(command *cobra.Command) *cobra.Command {
	command.Flags().Func("shard", "do only part `I/N`, I from 0, for \"chaos merge\" to join (default: this task of a Slurm array or a Kubernetes Indexed Job)",
		func(text string) error { return a.shard.UnmarshalText([]byte(text)) })
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if !a.isSharded() {
			var scheduler string
			if a.shard, scheduler, err = harness.DetectScheduledShard(os.Getenv); err != nil {
				return err
			} else if a.isSharded() {
				fmt.Fprintf(a.stderr, "This is shard %v, as a task of %s.\n", a.shard, scheduler)
			}
		}
		return run(command, args)
	}
	return command
}

func (a *app) isSharded() bool { return a.shard.Count > 0 }

// selectShardItems returns the items of a list that a shard takes.
func selectShardItems[T any](shard harness.Shard, all []T) (taken []T) {
	for i := range all {
		if shard.ContainsIndex(i) {
			taken = append(taken, all[i])
		}
	}
	return taken
}

// createOutputDirectory makes the folder of output now, for a command that must know it.
func (a *app) createOutputDirectory(label string) (err error) {
	if a.isSharded() {
		label = fmt.Sprintf("%s-shard-%d", label, a.shard.Index)
	}
	a.outputDirectory, err = harness.CreateOutputDirectory(a.outputDirectory, label)
	return err
}

// storeShardResult stores a shard's result. If it cannot, a merge names the shard as missing.
func (a *app) storeShardResult(part *campaign.ShardResult) {
	if err := part.Save(a.outputDirectory); err != nil {
		a.storeFailed = true
		a.printWarnings("the shard's result is not stored: " + err.Error())
	}
}

func (a *app) newMergeCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "merge DIR...", Short: "Join the shards of a hunt, a suite or a bench suite", Args: requireArgumentCount(1, harness.MaxShards),
		Long: "Join the shards of a hunt, a suite or a bench suite into one result. Each DIR is a shard's folder, or has some below it.\n" +
			"Equal failures are grouped. With a shard missing the verdict is at best unknown.",
		Example: "  chaos hunt kv/raft --runs 1000 --shard 0/2 --out shards/0\n  chaos hunt kv/raft --runs 1000 --shard 1/2 --out shards/1\n  chaos merge shards",
	}
	command.RunE = func(_ *cobra.Command, dirs []string) error {
		var parts []*campaign.ShardResult
		for _, dir := range dirs {
			found, err := campaign.LoadShards(dir)
			if err != nil {
				return err
			}
			parts = append(parts, found...)
		}
		whole, err := campaign.Merge(parts)
		if err != nil {
			return err
		}
		if err := a.createOutputDirectory("merged"); err != nil {
			return err
		}
		a.showMergedResult(whole)
		return nil
	}
	return a.addReportFlag(command, reports.Formats...)
}

func (a *app) showMergedResult(whole *campaign.MergedResult) {
	a.printWarnings(whole.Warnings...)
	switch {
	case whole.Hunt != nil:
		a.writeReports(a.outputDirectory, reports.OfRun(whole.Hunt, a.program))
		a.showStoredResult(whole.Hunt, a.formatReportsFooter())
	case whole.Suite != nil:
		a.showSuite(whole.Suite)
	default:
		a.showComparisons(whole.Bench)
	}
	a.verdict = max(a.verdict, whole.Complete.Verdict)
	if whole.Complete.Explanation != "" {
		a.printWarnings(whole.Complete.Explanation)
	}
}
