// Package ops is what operators do, behind both the CLI and the console.
//
// Nothing here calls the processor or the monolith. An action changes a row and
// leaves the rest to the workers, so it passes every check that they make.
package ops

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/store"
)

// The two ways in which a request, and not AWS, is at fault. Nothing has changed.
var (
	ErrNotFound = errors.New("not found")
	ErrRefused  = errors.New("refused")
)

// Operator is one person at work on one stage.
type Operator struct {
	// Name goes on the record of each action.
	Name string

	host   *host.Host
	store  *store.Store
	queues map[resources.Queue]*queue.Queue
}

// New checks the settings, and makes no call.
func New(h *host.Host, name string) (*Operator, error) {
	if err := checkWords("the operator's name", name); err != nil {
		return nil, err
	}
	o := &Operator{Name: name, host: h, store: store.New(h), queues: map[resources.Queue]*queue.Queue{}}
	for _, name := range resources.Queues() {
		q, err := queue.New(h, name)
		if err != nil {
			return nil, err
		}
		o.queues[name] = q
	}
	return o, nil
}

// Stage is the name of the system being operated.
func (o *Operator) Stage() string { return o.host.Stage }

// Now is the stage's clock.
func (o *Operator) Now() time.Time { return o.host.Now().UTC() }

func (o *Operator) entry(what, detail string) store.Entry {
	return store.Entry{At: o.Now(), What: what, Detail: detail, By: o.Name}
}

// record logs an action that has taken effect, even if its operator has left.
func (o *Operator) record(ctx context.Context, what, detail string) error {
	if err := o.store.RecordAction(context.WithoutCancel(ctx), o.entry(what, detail)); err != nil {
		return fmt.Errorf("%s, but could not log it: %w", what, err)
	}
	return nil
}

// problem is an error of one of the two kinds, in words of its own.
type problem struct {
	kind  error
	words string
}

func (p problem) Error() string { return p.words }
func (p problem) Unwrap() error { return p.kind }

// Refuse returns an [ErrRefused].
func Refuse(format string, args ...any) error {
	return problem{ErrRefused, fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return problem{ErrNotFound, fmt.Sprintf(format, args...)}
}

// MaxWords is the longest id, name, reason or note, in bytes. It leaves room
// in a history entry, so that none is clipped.
const MaxWords = 400

func checkWords(what, words string) error {
	switch {
	case strings.TrimSpace(words) == "":
		return Refuse("%s is missing", what)
	case len(words) > MaxWords || !utf8.ValidString(words):
		return Refuse("%s must be text of at most %d bytes", what, MaxWords)
	}
	return nil
}
