package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
	"github.com/google/renameio/v2/maybe"

	"github.com/achrelay/achrelay/internal/console"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
)

type devCommand struct {
	EnvFile     string `type:"path" placeholder:"FILE" help:"Once ready, write every setting in use here, as KEY=value lines."`
	AWSEndpoint string `name:"aws-endpoint" placeholder:"URL" help:"Use LocalStack or the like in place of the embedded stand-in."`
	Shadow      bool   `help:"Run a shadow stage, which only records and has no monolith."`
	Switches    string `placeholder:"NAME=VALUE,…" help:"How the simulator answers the vendor's open questions."`
}

func (devCommand) Help() string {
	return `An ACHRELAY_ setting in the environment wins, so ACHRELAY_MONOLITH_URL puts your monolith in place of the example.

Examples:

	achrelay dev --env-file dev.env
	ACHRELAY_MONOLITH_URL=http://127.0.0.1:3000 achrelay dev --env-file dev.env`
}

func (c devCommand) Run(ctx context.Context, term terminal) error {
	switches, err := profitstars.ParseSwitches(c.Switches)
	if err != nil {
		return fmt.Errorf("--switches: %w", err)
	}
	settings := env.ToMap(os.Environ())
	maps.DeleteFunc(settings, func(name, _ string) bool { return !strings.HasPrefix(name, "ACHRELAY_") })
	s, err := sandbox.Start(ctx, sandbox.Options{Env: settings, Shadow: c.Shadow, AWSEndpoint: c.AWSEndpoint, Switches: switches, Log: term.err})
	if err != nil {
		return err
	}
	defer s.Close()
	if s.Monolith != nil {
		if err := s.Monolith.Seed(ctx); err != nil {
			return err
		}
	}
	if _, err := s.Launch(ctx); err != nil {
		return err
	}
	if s.Env[consoleURL], err = serveConsole(ctx, s); err != nil {
		return err
	}
	if c.EnvFile != "" {
		if err := writeEnvFile(c.EnvFile, s.Env); err != nil {
			return fmt.Errorf("--env-file: %w", err)
		}
	}
	fmt.Fprintf(term.out, "achrelay is ready. Stop it with Ctrl-C.\n\n  Console    %s\n  Monolith   %s\n  Webhooks   %s/webhooks/<source>\n  Processor  %s\n  AWS        %s\n\n",
		s.Env[consoleURL], cmp.Or(s.Env[sandbox.MonolithURL], "none"), s.Env[sandbox.WebhookURL], s.ProcessorAddress(), s.Env["AWS_ENDPOINT_URL"])
	<-ctx.Done()
	return nil
}

const consoleURL = "ACHRELAY_CONSOLE_URL"

func serveConsole(ctx context.Context, s *sandbox.Sandbox) (url string, err error) {
	o, err := ops.New(s.Host, userName())
	if err != nil {
		return "", err
	}
	pages := console.New(o)
	base, err := s.Serve(ctx, pages)
	return pages.URL(base), err
}

// writeEnvFile makes the file appear whole, since scripts wait for it.
func writeEnvFile(path string, settings map[string]string) error {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		fmt.Fprintf(&lines, "%s=%s\n", name, settings[name])
	}
	return maybe.WriteFile(path, []byte(lines.String()), 0o600)
}
