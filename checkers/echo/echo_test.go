package echo_test

import (
	"strings"
	"testing"

	"example.com/squall/checkers/echo"
	"example.com/squall/history"
	"example.com/squall/internal/testutil/synthetic"
)

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		script     string
		mustAnswer bool
		want       string
	}{
		{`0 echo "a"`, true, "pass"},
		{`0 invoke echo "a"; 0 ok echo {:type "echo_ok" :echo "a" :in_reply_to 1}`, true, `fail "a" was sent, but {`},
		{`0 invoke echo "a"; 0 ok echo {:type "echo_ok" :echo "b"}`, true, `fail "a" was sent, but {`},
		{`0 invoke echo "a"; 0 ok echo nil`, false, `fail "a" was sent, but null came back`},
		{`0 invoke echo "a"; 0 ok echo "b"`, false, `fail "a" was sent, but "b" came back`},
		{`0 echo "a"; 0 invoke echo "b"`, true, "fail 1 of 2 requests got no echo"},
		{`0 echo "a"; 0 invoke echo "b"`, false, "pass"},
		{`0 invoke echo "b"`, false, "unknown no operation succeeded"},
		{`0 invoke echo "a"; 0 ok echo {:echo "a"}`, true, `fail "a" was sent, but {`},
		{`0 invoke echo nil; 0 ok echo "a"`, true, `fail null was sent`},
		{`0 ping 1`, false, "line 1: unknown echo operation"},
	} {
		if got := synthetic.FormatResult(echo.Check(synthetic.ParseScript(c.script), c.mustAnswer)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s\ngot  %s\nwant %s", c.script, got, c.want)
		}
	}
}

func TestAMissingValueIsNull(t *testing.T) {
	h := history.History{{F: "echo"}, {Type: history.OK, F: "echo", Value: history.Null}}
	if got := synthetic.FormatResult(echo.Check(h, true)); got != "pass " {
		t.Error(got)
	}
}
