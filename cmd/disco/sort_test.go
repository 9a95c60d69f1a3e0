//go:build linux

package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/squall/impls/disco/daemon"
	"example.com/squall/impls/disco/quicksort"
)

func (l *lan) write(name, text string) {
	if err := os.WriteFile(l.path(name), []byte(text), 0o600); err != nil {
		l.Fatal(err)
	}
}

func (l *lan) output() string { return string(must(os.ReadFile(l.path("output.txt")))) }

func asText(numbers []int64) string {
	var text []byte
	for _, n := range numbers {
		text = append(strconv.AppendInt(text, n, 10), '\n')
	}
	return string(text)
}

func drawn(count int, spread int64) []int64 {
	random, numbers := rand.New(rand.NewPCG(uint64(count), 1)), make([]int64, count)
	for i := range numbers {
		numbers[i] = random.Int64N(2*spread) - spread
	}
	return numbers
}

func (l *lan) sorts(submitter *process, numbers []int64) {
	l.Helper()
	l.write("input.txt", asText(numbers))
	r := submitter.submit("input.txt")
	slices.Sort(numbers)
	if r.Numbers != len(numbers) || l.output() != asText(numbers) {
		l.Errorf("%d numbers came out as %.200q", len(numbers), l.output())
	}
}

// cluster starts a submitter on host 2, and workers whose standard input has ended on hosts 3 and 4.
func (l *lan) cluster(grain, loss string) *process {
	for host := 2; host <= 4; host++ {
		l.serve(host, "--heartbeat", "100ms", "--loss", loss)
		if host > 2 {
			l.start("sort", "--socket", socketOf(host), "--grain", grain).stdin.Close()
		}
	}
	return l.submitter(2, 2)
}

func TestSortsOnSeveralDaemons(t *testing.T) {
	for _, loss := range []string{"0", "0.2"} {
		t.Run("loss "+loss, func(t *testing.T) {
			l := newLAN(t)
			submitter := l.cluster("2", loss)
			for _, numbers := range [][]int64{{5}, nil, {5, 5}, slices.Repeat([]int64{-3}, 500), {0, math.MaxInt64, -1, math.MinInt64}, drawn(100, 30)} {
				l.sorts(submitter, numbers)
			}
		})
	}
}

func TestSortsAMillionUnderLoss(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector")
	}
	l := newLAN(t)
	l.sorts(l.cluster("400000", "0.2"), drawn(1_000_000, 1<<20))
}

// A third worker, played by the test, kills the victim on getting a task from it: the victim then owes a result.
func TestSortsThoughAWorkerIsKilledHalfway(t *testing.T) {
	l := newLAN(t)
	l.serve(2, "--heartbeat", "50ms")
	l.serve(4, "--heartbeat", "50ms")
	victim := []*process{l.serve(3, "--heartbeat", "50ms"), l.start("sort", "--socket", "3.sock", "--grain", "1000")}
	spy, killed := l.service(4, "2\n"), make(chan struct{})
	go func() {
		names := map[int64]string{}
		for text, err := spy.read(); err == nil; text, err = spy.read() {
			switch line := must(daemon.Down.Parse(text)); {
			case line.Verb == daemon.Started:
				names[line.Numbers[0]] = line.Text
			case line.Verb != daemon.Direct:
			case names[line.Numbers[0]] == "h3" && victim != nil:
				_, _, victim = victim[0].Process.Kill(), victim[1].Process.Kill(), nil
				close(killed)
			default:
				task := must(quicksort.Parse(line.Text))
				task.Kind = quicksort.Result
				slices.Sort(task.Numbers)
				fmt.Fprintf(spy.endpoint, "!%d %v\n", line.Numbers[0], task)
			}
		}
	}()
	submitter := l.submitter(2, 2)
	for range 100 {
		l.sorts(submitter, drawn(40_000, 1<<40))
		select {
		case <-killed:
			return
		default:
		}
	}
	t.Error("the victim never handed out a task")
}

func TestTheSortSpeaksAsDocumented(t *testing.T) {
	l := newLAN(t)
	l.acquainted()
	peer := l.service(3, "2\n")
	peer.expect("(h3\n")
	submitter := l.submitter(2, 1)
	peer.expect("+1 h2\n")
	peer.say("!1 ?7<3,5,-1,5\n!1 ?7<2,1\n!1 ?7>0\n!1 ?7<3,5,-1,5\n")
	peer.expect("!1 !7<3,-1,5,5\n", "!1 !7>0\n", "!1 !7<3,-1,5,5\n")
	submitter.stderr.await(`its count is "2", and it has 1 numbers`)
	l.refuses("it takes only one sort", "", "sort", "--socket", "2.sock")

	l.write("input.txt", "4\n4\n")
	fmt.Fprintln(submitter.stdin, "input.txt")
	id, rest, _ := strings.Cut(strings.TrimPrefix(peer.line(), "!1 ?"), "<")
	peer.expect("!1 ?" + id + ">0\n")
	peer.say("!1 !" + id + "<1,9\n!1 !" + id + ">0\n!1 !" + id + "<0\n")
	submitter.stdout.line()
	if rest != "0\n" || l.output() != "4\n4\n" {
		t.Errorf("the task ended in %q, and the output is %q", rest, l.output())
	}
}

func TestAJobOutlivesItsDaemon(t *testing.T) {
	l := newLAN(t)
	own := l.acquainted()
	mute := l.service(2, "2\n")
	submitter := l.submitter(3, 1)
	l.write("input.txt", "3\n1\n2\n")
	fmt.Fprintln(submitter.stdin, "input.txt")
	mute.await("?")
	own.kill()
	submitter.stderr.await("the daemon has closed the connection")
	if l.output() != "1\n2\n3\n" {
		t.Errorf("the output is %q", l.output())
	}
}

func TestTheOutputIsWholeOrUntouched(t *testing.T) {
	l := newLAN(t)
	l.serve(2)
	submitter := l.submitter(2, 0)
	l.sorts(submitter, []int64{2, 1})
	l.write("bad.txt", "3\n\n1.5\n")
	fmt.Fprintln(submitter.stdin, "bad.txt\r\nmissing.txt")
	submitter.stderr.await(`bad.txt:3: "1.5" is not an integer`)
	submitter.stderr.await("missing.txt: no such file")

	// The disk fills up halfway through the output.
	if err := unix.Prlimit(submitter.Process.Pid, syscall.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1000, Max: 1000}, nil); err != nil {
		t.Fatal(err)
	}
	l.write("input.txt", asText(drawn(1000, 1000)))
	fmt.Fprintln(submitter.stdin, "input.txt")
	submitter.stderr.await("cannot write output.txt")
	if files := must(os.ReadDir(l.dir)); l.output() != "1\n2\n" || len(files) != 4 {
		t.Errorf("the output is %.20q, among %v", l.output(), files)
	}
	l.sorts(submitter, []int64{9, 8})
}

func (l *lan) expectFiles(contentByName map[string]string) {
	l.Helper()
	for name, expected := range contentByName {
		if content, err := os.ReadFile(l.path(name)); err != nil || string(content) != expected {
			l.Errorf("%s holds %q (error: %v), expected %q", name, content, err, expected)
		}
	}
}

func TestBatchKeepsEveryResult(t *testing.T) {
	l := newLAN(t)
	l.serve(2)
	l.write("a.txt", "2\n1\n")
	l.write("b.txt", "4\n3\n")
	for _, names := range []string{"a.txt\nb.txt\n", "b.txt\n"} {
		batch := l.command("sort", "--socket", "2.sock", "--batch")
		batch.Stdin = strings.NewReader(names)
		must(batch.Output())
	}
	l.refuses("is also the output", "output.txt\n", "sort", "--socket", "2.sock", "--batch")
	l.expectFiles(map[string]string{"output.txt.1": "1\n2\n", "output-2.txt": "3\n4\n", "output.txt": "3\n4\n"})
	l.write("output-2.txt", "6\n5\n")
	l.refuses("is also the output", "output-2.txt\na.txt\n", "sort", "--socket", "2.sock", "--batch")
	l.expectFiles(map[string]string{"output-2.txt": "6\n5\n"})
}

func TestServiceKeepsEveryResult(t *testing.T) {
	l := newLAN(t)
	l.serve(2)
	submitter := l.submitter(2, 0)
	l.sorts(submitter, []int64{2, 1})
	fmt.Fprintln(submitter.stdin, "output.txt")
	submitter.stderr.await("is also the output")
	l.sorts(submitter, []int64{4, 3})
	l.expectFiles(map[string]string{"output.txt.1": "1\n2\n", "output.txt": "3\n4\n"})
}

func TestInputgenAndBatch(t *testing.T) {
	l := newLAN(t)
	generate := func(args ...string) []byte { return must(l.command(append([]string{"inputgen"}, args...)...).Output()) }
	input := generate("100", "--seed", "1")
	if bytes.Count(input, []byte("\n")) != 100 || !bytes.Equal(input, generate("100", "--seed", "1")) || bytes.Equal(input, generate("100")) || len(generate("0")) > 0 {
		t.Errorf("it made %q", input)
	}
	l.refuses("the count must be a whole number", "", "inputgen", "many")
	l.refuses("no daemon answers at disco.sock", "", "sort")

	l.write("input.txt", string(input))
	l.serve(2)
	l.refuses("missing.txt", "input.txt\nmissing.txt\n", "sort", "--socket", "2.sock", "--batch", "--out", "sorted")
	if output := must(os.ReadFile(l.path("sorted/output.txt"))); len(output) != len(input) {
		t.Errorf("the output is %q", output)
	}
}
