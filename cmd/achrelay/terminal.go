package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/achrelay/achrelay/internal/ops"
)

// terminal is where a command writes: results to out, and progress to err.
// Its methods keep other parties' text from steering it.
type terminal struct {
	out, err io.Writer
	// in is nil unless a person is there to answer.
	in io.Reader
}

// say writes one line.
func (t terminal) say(format string, args ...any) {
	fmt.Fprintln(t.out, ops.Plain(fmt.Sprintf(format, args...)))
}

// table writes rows in aligned columns.
func (t terminal) table(rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(w, ops.Plain(cell), "\t")
		}
		fmt.Fprintln(w)
	}
	w.Flush()
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(t.out, strings.TrimRight(line, " \n"))
	}
}

// json writes one line. The encoder alone would let C1 controls and direction marks through.
func (t terminal) json(v any) error {
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	var line bytes.Buffer
	for _, r := range string(encoded) {
		if unicode.IsGraphic(r) {
			line.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&line, `\u%04x`, unit)
		}
	}
	_, err = fmt.Fprintln(t.out, line.String())
	return err
}

// confirm states an action's reach, and returns nil only if the person agrees.
func (t terminal) confirm(ctx context.Context, reach string) error {
	if t.in == nil {
		return ops.Refuse("this would %s, and there is no terminal to ask on: add --yes", reach)
	}
	fmt.Fprintf(t.err, "This will %s. Go on? [y/N] ", ops.Plain(reach))
	answers := make(chan string, 1)
	go func() { // a read does not end with ctx, and Ctrl-C must
		line, _ := bufio.NewReader(t.in).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	return ops.Refuse("nothing was changed")
}

// progress reports on work that has lasted for more than a moment.
func (t terminal) progress(what string) ops.Progress {
	shown := time.Now()
	return func(done, total int) {
		if time.Since(shown) > 2*time.Second {
			shown = time.Now()
			fmt.Fprintf(t.err, "%d of %d %s\n", done, total, what)
		}
	}
}

// errNeedsPerson ends a command that worked, and found trouble.
var errNeedsPerson = errors.New("something needs a person")

// exit is an error as the shell gets it.
type exit struct{ error }

func exitWith(err error) error {
	if err == nil {
		return nil
	}
	return exit{err}
}

func (e exit) Unwrap() error { return e.error }

func (e exit) Error() string {
	lines := strings.Split(e.error.Error(), "\n")
	for i, line := range lines {
		lines[i] = ops.Plain(line)
	}
	return strings.Join(lines, "\n")
}

func (e exit) ExitCode() int {
	switch {
	case errors.Is(e, ops.ErrNotFound):
		return 3
	case errors.Is(e, ops.ErrRefused):
		return 4
	case errors.Is(e, errNeedsPerson):
		return 5
	}
	return 1
}
