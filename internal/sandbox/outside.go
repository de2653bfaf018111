package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/achrelay/achrelay/examples/monolith"
	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/monolithapi"
)

func (s *Sandbox) startMonolith(ctx context.Context) error {
	if s.Env[MonolithURL] != "" {
		return nil
	}
	keyring, err := monolithapi.ParseKeyring(s.Env[MonolithSecret])
	if err != nil {
		return fmt.Errorf("%s: %w", MonolithSecret, err)
	}
	publish, err := s.publisher()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "achrelay-")
	if err != nil {
		return err
	}
	s.onClose(func() { _ = os.RemoveAll(dir) })
	s.Monolith, err = monolith.Open(ctx, monolith.Config{
		DatabaseURL: filepath.Join(dir, "monolith.db"), Keyring: keyring, Publish: publish,
		Now: s.Clock.Now, Log: s.Host.Log, TestHook: true,
	})
	if err != nil {
		return err
	}
	s.onClose(func() { _ = s.Monolith.Close() })
	s.Go(s.Monolith.RunOutbox)
	s.Env[MonolithURL], err = s.Serve(ctx, s.Monolith.Handler())
	return err
}

func (s *Sandbox) publisher() (Publish, error) {
	h, err := s.newHost(s.Transport(Monolith), s.Clock.Now)
	if err != nil {
		return nil, err
	}
	commands, err := queue.New(h, resources.Commands)
	if err != nil {
		return nil, err
	}
	publish := monolithapi.Publisher{SQS: commands.SQS, QueueURL: commands.URL}.Publish
	if s.opts.Publish != nil {
		publish = s.opts.Publish(publish)
	}
	return publish, nil
}
