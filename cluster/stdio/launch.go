package stdio

import (
	"encoding/json/jsontext"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"example.com/squall/internal/child"
	"example.com/squall/node"
)

// dataVariable names a node's own folder in its environment.
const dataVariable = "SQUALL_DATA_DIR"

// startProcess launches the program for a node, and sends it init. Without a run's folder, it leaves no files.
func (p *Program) startProcess(id node.ID, run, name string) (*process, error) {
	data, log, err := createNodeDirectory(run, name)
	if err != nil {
		return nil, err
	}
	worker := &process{program: p, id: id, log: log, outputs: make(chan output, maxPendingLines), inputQueued: make(chan struct{}, 1), exited: make(chan struct{})}
	if worker.cmd, err = p.buildCommand(data); err != nil {
		return nil, err
	}
	theirInput, input, inputErr := os.Pipe()
	output, theirOutput, outputErr := os.Pipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	defer theirInput.Close()
	defer theirOutput.Close()
	worker.input, worker.output = input, output
	worker.cmd.Stdin, worker.cmd.Stdout, worker.cmd.Stderr = theirInput, theirOutput, log
	if err := worker.cmd.Start(); err != nil {
		return nil, child.ExplainStartError(p.Path, err)
	}
	worker.encoder = jsontext.NewEncoder(&worker.unsent, passThroughOptions)
	go worker.waitForExit()
	go worker.runInputWriter()
	go worker.runOutputReader()
	worker.sendHandshake()
	return worker, nil
}

// buildCommand returns the command that runs the program in dataDirectory. As in Maelstrom, it starts the target of a
// symbolic link, so that a script finds the files beside it. A binary still gets the link as argv[0], which a
// multi-call binary and the interpreter of a Python virtual environment depend on.
func (p *Program) buildCommand(dataDirectory string) (*exec.Cmd, error) {
	path, err := child.FindExecutable(p.Path)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, p.Args...)
	cmd.Dir = dataDirectory
	cmd.Env = append(cmd.Environ(), dataVariable+"="+dataDirectory)
	cmd.Path, err = filepath.EvalSymlinks(cmd.Path)
	return cmd, err
}

// createNodeDirectory returns a node's folder and its log, which outlast each incarnation.
func createNodeDirectory(run, name string) (data string, log *os.File, err error) {
	if run == "" {
		if log, err = os.CreateTemp("", "squall-log-"); err == nil {
			_ = os.Remove(log.Name()) // where an open file cannot be removed, it stays among the temporary ones
		}
		return os.TempDir(), log, err
	}
	data, logs := filepath.Join(run, DataDirectory, name), filepath.Join(run, LogDirectory)
	if err := errors.Join(os.MkdirAll(data, 0o777), os.MkdirAll(logs, 0o777)); err != nil {
		return "", nil, err
	}
	log, err = os.OpenFile(filepath.Join(logs, name+".log"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	return data, log, err
}
