package cli_test

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestAProxysPlanChangesWhileItRuns(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(err)
	defer server.Close()
	check(server.SetDeadline(time.Now().Add(time.Minute)))

	command := exec.CommandContext(t.Context(), "chaos", "proxy", "--json", "--udp", "0="+server.LocalAddr().String(), "--control", "0", "--loss", "1", "--duration", "1m")
	output, err := command.StdoutPipe()
	check(err)
	check(command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	var status struct {
		Control string
		Proxies []struct {
			Listen string
			Lost   int
		}
	}
	check(json.NewDecoder(output).Decode(&status))
	ask := func(method, path, body string, want int) []byte {
		request, err := http.NewRequestWithContext(t.Context(), method, "http://"+status.Control+path, strings.NewReader(body))
		check(err)
		response, err := http.DefaultClient.Do(request)
		check(err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		check(err)
		if response.StatusCode != want {
			t.Fatalf("%s %s: %s: %s", method, body, response.Status, answer)
		}
		return answer
	}
	client, err := net.Dial("udp", status.Proxies[0].Listen)
	check(err)
	defer client.Close()

	// A plan with a mistake leaves the faults as they are.
	if answer := ask("PUT", "/plan", "plan: [{kind: los}]", http.StatusBadRequest); !strings.Contains(string(answer), "loss") {
		t.Errorf("the mistake is told as %s", answer)
	}
	_, err = client.Write([]byte("lost"))
	for check(err); status.Proxies[0].Lost == 0; time.Sleep(time.Millisecond) {
		check(json.Unmarshal(ask("GET", "/", "", http.StatusOK), &status))
	}

	ask("PUT", "/plan", `{"plan": [{"kind": "duplicate"}]}`, http.StatusOK)
	_, err = client.Write([]byte("twice"))
	check(err)
	for range 2 {
		got := make([]byte, 16)
		size, _, err := server.ReadFrom(got)
		check(err)
		if string(got[:size]) != "twice" {
			t.Errorf("the server got %q", got[:size])
		}
	}
	if answer := ask("GET", "/", "", http.StatusOK); !strings.Contains(string(answer), `"took_effect":true`) {
		t.Errorf("the status is %s", answer)
	}
}
