package store

import (
	"context"

	"github.com/achrelay/achrelay/internal/resources"
)

// Control is what operators have set for the whole stage.
type Control struct {
	// Paused holds who paused the worker of each paused queue.
	Paused map[resources.Queue]Entry `json:"paused"`

	revision string
}

// IsPaused reports whether a queue's work is to wait.
func (c *Control) IsPaused(q resources.Queue) bool {
	_, paused := c.Paused[q]
	return paused
}

func controlKey() row { return rowKey("stage", "control") }

// Control reads the stage's switches.
func (s *Store) Control(ctx context.Context) (*Control, error) {
	r, err := s.get(ctx, controlKey())
	c := &Control{Paused: map[resources.Queue]Entry{}, revision: r.text("revision")}
	if r == nil {
		return c, err
	}
	return c, r.decode(c)
}

// ChangeControl edits the switches and saves them, unless edit reports false.
func (s *Store) ChangeControl(ctx context.Context, edit func(*Control) bool) (*Control, error) {
	return change(ctx, func() (*Control, error) { return s.Control(ctx) }, edit, func(c *Control) error {
		r, err := encode(c)
		if err != nil {
			return err
		}
		return s.write(ctx, controlKey(), c.revision, r)
	})
}
