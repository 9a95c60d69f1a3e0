package maelstrom

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/squall/checkers"
	"example.com/squall/history"
	"example.com/squall/node"
	"example.com/squall/node/wire"
	"example.com/squall/workloads"
)

// A fakeClientEnv is the surroundings of the first client, played by the test.
type fakeClientEnv struct {
	node.Env
	client  node.Node
	random  *rand.Rand
	now     time.Duration
	timers  map[time.Duration]func()
	sent    []wire.Message
	to      node.ID
	history history.History
}

func (s *fakeClientEnv) ID() node.ID        { return wire.ServiceHost }
func (s *fakeClientEnv) Size() int          { return 2 }
func (s *fakeClientEnv) Now() time.Duration { return s.now }
func (s *fakeClientEnv) Rand() *rand.Rand   { return s.random }
func (s *fakeClientEnv) StopTimer(string)   {}
func (s *fakeClientEnv) Expose(string, any) {}

func (s *fakeClientEnv) Send(to node.ID, m node.Message) {
	s.to, s.sent = to, append(s.sent, m.(wire.Message))
}

func (s *fakeClientEnv) SetTimer(_ string, after time.Duration, fire func()) {
	s.timers[s.now+after] = fire
}

func (s *fakeClientEnv) fireAt(now time.Duration) { s.now = now; s.timers[now]() }

func (s *fakeClientEnv) deliver(from node.ID, dest, body string) {
	var fields history.Fields
	_ = fields.Parse(body)
	s.client.Receive(from, wire.Message{Dest: dest, Type: strings.Trim(string(fields.Get("type")), `"`), Body: body})
}

func newFakeClientEnv(t *testing.T, o Options, ops ...workloads.Operation) (*fakeClientEnv, *Test) {
	test, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	s := &fakeClientEnv{random: rand.New(rand.NewPCG(1, 2)), timers: map[time.Duration]func(){}}
	s.client = test.newClient(s, ops, workloads.Load{Nodes: 2, Clients: 2, Heal: time.Minute}, func(e history.Event) {
		e.Time = s.now
		s.history = append(s.history, e)
	})
	s.client.Start()
	return s, test
}

func (s *fakeClientEnv) formatHistoryEDN(t *testing.T) string {
	var text strings.Builder
	if err := WriteHistory(&text, s.history); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestRepliesBecomeOutcomes(t *testing.T) {
	cas, get := workloads.Operation{F: "cas", Key: 7, From: 1, Value: 2}, workloads.Operation{F: "read", Key: 7}
	for _, c := range []struct {
		op          workloads.Operation
		reply, want string
	}{
		{cas, `"type": "cas_ok", "more": {}`, ":type :ok, :process 0, :f :cas, :value [7 [1 2]]}"},
		{cas, `"type":"error","code":22,"text":"no"`, `:type :fail, :process 0, :f :cas, :value [7 [1 2]], :error [:precondition-failed "no"]}`},
		{cas, `"type":"error","code":20`, ":type :ok, :process 0, :f :read, :value [7 nil]}"},
		{cas, `"type":"error","code":13`, `:type :info, :process 0, :f :cas, :value [7 [1 2]], :error [:crash ""]}`},
		{cas, `"type":"error","code":1000`, `:type :info, :process 0, :f :cas, :value [7 [1 2]], :error [:error-1000 ""]}`},
		{cas, `"type":"error"`, `:type :info, :process 0, :f :cas, :value [7 [1 2]], :error [:timeout ""]}`},
		{cas, `"type":"error","code":"22","text":[1]`, `:type :info, :process 0, :f :cas, :value [7 [1 2]], :error [:error "the code`},
		{cas, `"type":"write_ok"`, `:type :info, :process 0, :f :cas, :value [7 [1 2]], :error [:malformed-reply "the reply's type is not cas_ok`},
		{get, `"type":"read_ok","value":3.0`, ":type :ok, :process 0, :f :read, :value [7 3]}"},
		{get, `"type":"read_ok","value":{"n:,": ["\"", null, true]}`, `:value [7 {"n:," ["\"" nil true]}]}`},
		{get, `"type":"error","code":13`, ":type :fail"},
		{get, `"type":"read_ok"`, `:error [:malformed-reply "the reply has no field \"value\"`},
	} {
		s, _ := newFakeClientEnv(t, Options{}, c.op)
		s.deliver(0, "c0", `{"in_reply_to":1,`+c.reply+"}")
		if got := s.formatHistoryEDN(t); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot  %swant %s", c.reply, got, c.want)
		}
		if failed := checkRepliesWellFormed(s.history).Verdict == checkers.Fail; failed != strings.Contains(c.want, malformedReply) {
			t.Errorf("%s: %v", c.reply, checkRepliesWellFormed(s.history))
		}
		if _, err := history.Read(strings.NewReader(s.formatHistoryEDN(t)), history.EDN); err != nil {
			t.Errorf("%s: %v", s.formatHistoryEDN(t), err)
		}
	}
}

func TestEachRequestGetsFullTimeout(t *testing.T) {
	op := workloads.Operation{F: "echo"}
	s, test := newFakeClientEnv(t, Options{Workload: "echo", Availability: 0.9}, op, op, op)
	s.now = time.Second
	s.deliver(0, "c0", `{"type":"echo_ok","in_reply_to":1,"echo":"Please echo 0"}`)
	s.deliver(0, "c0", `{"type":"echo_ok","echo":"Please echo 0"}`)
	s.fireAt(5 * time.Second)
	s.fireAt(6 * time.Second)
	s.deliver(0, "c0", `{"type":"echo_ok","in_reply_to":2,"echo":"Please echo 0"}`)
	want := `{:index 3, :time 6000000000, :type :info, :process 0, :f :echo, :value "Please echo 0", :error [:net-timeout "a reply came, but its in_reply_to was null, not 2"]}
{:index 4, :time 6000000000, :type :invoke, :process 2, :f :echo, :value "Please echo 0"}
`
	if got := s.formatHistoryEDN(t); !strings.HasSuffix(got, want) || s.sent[2].Body != `{"type":"echo","msg_id":3,"echo":"Please echo 0"}` {
		t.Errorf("sent %v, and recorded\n%s", s.sent, got)
	}
	var verdicts []string
	for _, check := range test.Workload().Checks {
		result := check.Judge(t.Context(), &workloads.Run{History: s.history, Finished: true})
		verdicts = append(verdicts, result.Name+" "+result.Verdict.String())
	}
	if got := strings.Join(verdicts, ", "); got != "echo fail, replies pass, stats pass, serving pass, availability fail" {
		t.Error(got)
	}
}

// Maelstrom drops what is answered with an error, and so passes each of these.
func TestErrorsOfARegisterAreChecked(t *testing.T) {
	for _, c := range []struct {
		op         workloads.Operation
		code, want string
	}{
		{workloads.Operation{F: "read"}, "20", "linearizable"},
		{workloads.Operation{F: "cas", From: 5, Value: 2}, "20", "linearizable"},
		{workloads.Operation{F: "cas", From: 1, Value: 2}, "22", "refusals"},
	} {
		s, test := newFakeClientEnv(t, Options{}, workloads.Operation{F: "write", Value: 1}, c.op)
		s.deliver(0, "c0", `{"type":"write_ok","in_reply_to":1}`)
		s.deliver(0, "c0", `{"type":"error","in_reply_to":2,"code":`+c.code+"}")
		workloads.ReconcileCalls(s.history)
		if j := test.checkRun(t.Context(), &workloads.Run{History: s.history}); j.Verdict != checkers.Fail || j.Name != c.want {
			t.Errorf("%+v: %v", c, j.Result)
		}
	}
}

func TestOddOffsetsAreAnomalies(t *testing.T) {
	for _, msgs := range []string{`{"0":[[-1,1]]}`, `{"0":[[9223372036854775807,1]]}`, `{"0":[[1e30,1]]}`, `{"0":[[0,1],[0,1]]}`, `{"0":[[]]}`, `{"0":7}`, `[1]`} {
		s, test := newFakeClientEnv(t, Options{Workload: "kafka"}, workloads.Operation{F: send, Value: 1}, workloads.Operation{F: finalPoll, Args: `["0"]`})
		s.deliver(0, "c0", `{"type":"send_ok","in_reply_to":1,"offset":0}`)
		s.fireAt(time.Minute + defaultRecovery)
		for _, id := range []string{"2", "3", "4"} {
			s.deliver(0, "c0", `{"type":"poll_ok","in_reply_to":`+id+`,"msgs":`+msgs+"}")
		}
		if j := test.checkRun(t.Context(), &workloads.Run{History: s.history}); j.Verdict != checkers.Fail || len(s.sent) > 3 {
			t.Errorf("%s: %v after %v", msgs, j.Result, s.sent)
		}
	}
}

func TestFinalPollsContinueUntilEveryAcknowledgedOffset(t *testing.T) {
	s, test := newFakeClientEnv(t, Options{Workload: "kafka"},
		workloads.Operation{F: send, Key: 0, Value: 1}, workloads.Operation{F: send, Key: 1, Value: 1},
		workloads.Operation{F: finalPoll, Args: `["0","1","2"]`})
	s.deliver(0, "c0", `{"type":"send_ok","in_reply_to":1,"offset":4}`)
	s.deliver(0, "c0", `{"type":"send_ok","in_reply_to":2,"offset":7}`)
	s.fireAt(time.Minute + defaultRecovery)
	s.deliver(0, "c0", `{"type":"poll_ok","in_reply_to":3,"msgs":{"0":[[4,1]]}}`)
	s.deliver(0, "c0", `{"type":"poll_ok","in_reply_to":4,"msgs":{}}`)
	s.fireAt(s.now + 500*time.Millisecond)
	s.deliver(0, "c0", `{"type":"poll_ok","in_reply_to":5,"msgs":{"1":[[7,1]]}}`)
	var polls []string
	for _, message := range s.sent[2:] {
		polls = append(polls, message.Body)
	}
	expected := []string{
		`{"type":"poll","msg_id":3,"offsets":{"0":0,"1":0}}`,
		`{"type":"poll","msg_id":4,"offsets":{"1":0}}`,
		`{"type":"poll","msg_id":5,"offsets":{"1":0}}`,
	}
	if !slices.Equal(polls, expected) {
		t.Errorf("sent %v, expected %v", polls, expected)
	}
	// After the third operation the final phase has seen only a page, and after the fourth an empty reply.
	for operationCount, expected := range map[int]checkers.Verdict{3: checkers.Unknown, 4: checkers.Fail, 5: checkers.Pass} {
		if j := test.checkRun(t.Context(), &workloads.Run{History: s.history[:2*operationCount]}); j.Verdict != expected {
			t.Errorf("after %d operations: %v, expected %v", operationCount, j.Result, expected)
		}
	}
}

func TestNoCheckPassesAnEmptyHistory(t *testing.T) {
	for _, workload := range Workloads {
		_, test := newFakeClientEnv(t, Options{Workload: workload, Availability: 1})
		for _, check := range test.buildChecks() {
			if result := check.Judge(t.Context(), &workloads.Run{Finished: true}); result.Verdict != checkers.Unknown {
				t.Errorf("%s: %v", workload, result)
			}
		}
	}
}
