package testnodes

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"strings"
)

type echoMessage struct {
	Src  string   `json:"src"`
	Dest string   `json:"dest"`
	Body echoBody `json:"body"`
}

type echoBody struct {
	Type      string         `json:"type"`
	Client    string         `json:"client,omitzero"`
	ID        int            `json:"msg_id,omitzero"`
	InReplyTo *int           `json:"in_reply_to,omitzero"`
	Node      string         `json:"node_id,omitzero"`
	Nodes     []string       `json:"node_ids,omitzero"`
	Echo      jsontext.Value `json:"echo,omitzero"`
	Load      string         `json:"load,omitzero"`
}

// EchoProgram is the main function of a trivial node for the echo workload. It
// logs each init, and how many its folder has seen, and makes the file "first" at its first
// request. Given the argument "relay", it has its neighbour answer, by a message of a megabyte.
func EchoProgram() {
	relay := len(os.Args) > 1 && os.Args[1] == "relay"
	input, output := bufio.NewReaderSize(os.Stdin, 2<<20), bufio.NewWriter(os.Stdout)
	var self, next string
	var asked bool
	for {
		line, err := input.ReadSlice('\n')
		var m echoMessage
		if err != nil || json.Unmarshal(line, &m) != nil {
			return
		}
		send := func(dest string, body echoBody) {
			_ = json.MarshalWrite(output, echoMessage{self, dest, body}) // Flush reports a failed write
			_ = output.WriteByte('\n')
		}
		if !asked && m.Body.Type == "echo" {
			asked = os.WriteFile("first", nil, 0o666) == nil
		}
		switch b := &m.Body; {
		case b.Type == "init":
			self, next = b.Node, b.Nodes[0]
			if next == self {
				next = b.Nodes[len(b.Nodes)-1]
			}
			inits, _ := os.ReadFile("inits") // there is none at first
			fmt.Fprintf(os.Stderr, "init %d of %s among %v with %q: %v\n", len(inits)+1, self, b.Nodes, os.Args[1:], os.WriteFile("inits", append(inits, '.'), 0o666))
			send(m.Src, echoBody{Type: "init_ok", InReplyTo: &b.ID})
		case b.Type == "echo" && relay:
			send(next, echoBody{Type: "pass", Client: m.Src, ID: b.ID, Echo: b.Echo, Load: strings.Repeat("x", 1<<20)})
		case b.Type == "echo":
			send(m.Src, echoBody{Type: "echo_ok", InReplyTo: &b.ID, Echo: b.Echo})
		case b.Type == "pass" && b.Echo != nil:
			send(b.Client, echoBody{Type: "echo_ok", InReplyTo: &b.ID, Echo: b.Echo})
		}
		if input.Buffered() == 0 && output.Flush() != nil {
			return
		}
	}
}
