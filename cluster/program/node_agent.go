package program

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/squall/cluster"
	"example.com/squall/internal/child"
	"example.com/squall/trace"
)

// A warden is this binary, started again to be one node: it runs Go's Main, and starts the servers.
const nodeAgentRole = "program node"

// An agentEvent is a warden's news. The first is empty if all has started.
type agentEvent struct {
	Ended   string
	Exposed trace.Var
}

type parent = child.Parent[*LaunchSpec, agentEvent]

// Serve implements [cluster.Runtime].
func (Runtime) Serve(build func(recipe []byte) (*cluster.Spec, error)) {
	if !child.HasRole(nodeAgentRole) {
		return
	}
	harness := child.Connect[*LaunchSpec, agentEvent](nil)
	l := <-harness.Incoming
	l.Nodes.linkMembers()
	if parts, err := startProcesses(l, harness, build); err != nil {
		harness.Send(agentEvent{Ended: err.Error()})
	} else {
		harness.Send(agentEvent{})
		for _, part := range parts {
			go func() {
				if how := part(); how != "" {
					harness.Send(agentEvent{Ended: how})
				}
			}()
		}
	}
	<-harness.Incoming // nothing more comes: the harness ends this process
	os.Exit(0)
}

// startProcesses returns a function for each part of the node, which sees it to its end and says what that was.
func startProcesses(l *LaunchSpec, harness *parent, build func([]byte) (*cluster.Spec, error)) (parts []func() string, err error) {
	log, err := openLog(l.Log)
	if err != nil {
		return nil, err
	}
	if err := child.RedirectOutput(log); err != nil {
		return nil, err
	}
	if l.EncodedScenario != nil {
		spec, err := build(l.EncodedScenario)
		if err != nil {
			return nil, err
		}
		node, err := newNode(l, listPorts(&spec.Program.Program)[0], harness)
		if err != nil {
			return nil, err
		}
		parts = append(parts, func() string { return node.run(getGoCode(spec).Main) })
	}
	child.KillDescendantsOnExit()
	for _, server := range l.Servers {
		cmd, err := buildCommand(server.Command, l.Member())
		if err != nil {
			return nil, err
		}
		cmd.Stdout, cmd.Stderr = log, log
		for name, value := range server.Env {
			cmd.Env = append(cmd.Environ(), name+"="+value)
		}
		if err := cmd.Start(); err != nil {
			return nil, child.ExplainStartError(cmd.Path, err)
		}
		parts = append(parts, func() string {
			_ = cmd.Wait() // the state says how it ended
			return fmt.Sprintf("%s ended (%v)", server.Command[0], cmd.ProcessState)
		})
	}
	return parts, nil
}

// buildCommand returns a command that runs in a node's folder. No shell reads its words.
func buildCommand(words []string, m Member) (*exec.Cmd, error) {
	path := words[0]
	if strings.ContainsRune(path, filepath.Separator) && !filepath.IsAbs(path) {
		path = filepath.Join(m.Home, path)
	}
	path, err := child.FindExecutable(path)
	if err != nil && strings.Contains(words[0], " ") {
		return nil, fmt.Errorf("%w; no shell reads a command, so write it as a list of words: [server, --port, ...]", err)
	} else if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, words[1:]...)
	cmd.Dir = m.Dir
	return cmd, nil
}
