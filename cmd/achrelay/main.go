// Command achrelay runs the relay locally, proves it, and operates it.
package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type cli struct {
	Demo  demoCommand  `cmd:"" group:"Try it" help:"Run payments through the whole system and audit the books."`
	Dev   devCommand   `cmd:"" group:"Try it" help:"Run the whole system on free loopback ports until interrupted."`
	Drill drillCommand `cmd:"" group:"Try it" help:"Run payments under every kind of fault and audit the books."`

	Operating operatingCommands `embed:"" group:"Operate it"`
	Doctor    doctorCommand     `cmd:"" group:"Operate it" help:"Check a stage's settings, resources and monolith, and say how to mend each fault."`

	CheckMonolith checkMonolithCommand `cmd:"" group:"Adopt it" help:"Check that a monolith's endpoint keeps the contract."`
}

// terminal is where a command writes: results to out, and progress to err.
type terminal struct{ out, err io.Writer }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(new(cli),
		kong.Name("achrelay"),
		kong.Description("An ACH payment pipeline on AWS that moves money exactly once."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(terminal{os.Stdout, os.Stderr}),
	)
	command.FatalIfErrorf(command.Run())
}
