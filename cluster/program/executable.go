package program

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"example.com/squall/internal/child"
	"example.com/squall/internal/textfile"
)

const (
	clientStartTimeout = 30 * time.Second
	maxClientProcesses = 512
	maxAnswerSize      = 64 << 20
)

// An executableClient is a [Client] that is a process. It prints "ready", and then answers each line of JSON with one.
type executableClient struct {
	name      string
	input     io.Writer
	output    *bufio.Scanner
	terminate func()
	// formatStderrTail words the end of what clients have printed to standard error since this one started.
	formatStderrTail func() string
}

// validateClientCommand finds a missing client before any server is started.
func (r *run) validateClientCommand() (err error) {
	if words := r.clients[0]; len(words) > 0 {
		if _, err = buildCommand(words, r.members[0]); err != nil {
			err = fmt.Errorf("the client cannot be started: %w", err)
		}
	}
	return err
}

func (r *run) startClient(ctx context.Context, m Member) (Client, error) {
	cmd, err := buildCommand(r.clients[m.Index], m)
	if err != nil {
		return nil, clientError{err}
	}
	path := filepath.Join(r.dir, logDirectory, "clients-of-"+m.Name+".log")
	log, logErr := openLog(path)
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(logErr, inputErr, outputErr); err != nil {
		return nil, clientError{err}
	}
	defer log.Close()
	cmd.Stderr = log
	start := getFileSize(path)
	kill, err := child.StartGroup(cmd)
	if err != nil {
		return nil, clientError{child.ExplainStartError(cmd.Path, err)}
	}
	e := &executableClient{
		name: "the client " + r.clients[m.Index][0], input: input, output: bufio.NewScanner(textfile.Decode(output)),
		terminate: sync.OnceFunc(func() { kill(); _ = cmd.Wait() }), formatStderrTail: func() string { return formatTail(path, start) },
	}
	e.output.Buffer(nil, maxAnswerSize)
	line, err := e.readLine(ctx)
	if err == nil && !strings.EqualFold(line, "ready") {
		err = clientError{fmt.Errorf("%s must first print the line \"ready\", and printed %.200q", e.name, line)}
	}
	if err != nil {
		e.terminate()
		return nil, fmt.Errorf("before it printed \"ready\": %w", err)
	}
	return e, nil
}

func (e *executableClient) readLine(ctx context.Context) (string, error) {
	defer context.AfterFunc(ctx, e.terminate)()
	for e.output.Scan() {
		if line := strings.TrimSpace(e.output.Text()); line != "" {
			return line, nil
		}
	}
	if errors.Is(e.output.Err(), bufio.ErrTooLong) {
		return "", clientError{fmt.Errorf("%s printed a line of over %d MiB", e.name, maxAnswerSize>>20)}
	}
	return "", errors.New(e.name + " ended" + e.formatStderrTail())
}

func (e *executableClient) Do(ctx context.Context, op Op) (Answer, error) {
	_ = json.NewEncoder(e.input).Encode(op) // if it has ended, the read says so
	line, err := e.readLine(ctx)
	if err != nil {
		return Answer{}, err
	}
	answer, err := parseAnswer(line, op)
	if wrong, ok := errors.AsType[clientError](err); ok {
		err = clientError{fmt.Errorf("%s answered %s with %.200q: %w", e.name, op.F, line, wrong.error)}
	}
	return answer, err
}

func (e *executableClient) Close() error {
	e.terminate()
	return nil
}
