// Command achrelay runs the relay locally, proves it, and operates it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"
	"github.com/willabides/kongplete"
)

type cli struct {
	Demo  demoCommand  `cmd:"" group:"Try it" help:"Run payments through the whole system and audit the books."`
	Dev   devCommand   `cmd:"" group:"Try it" help:"Run the whole system on free loopback ports until interrupted."`
	Drill drillCommand `cmd:"" group:"Try it" help:"Run payments under every kind of fault and audit the books."`

	Operating operatingCommands `embed:"" group:"Operate it"`
	Doctor    doctorCommand     `cmd:"" group:"Operate it" help:"Check a stage's settings, resources and monolith, and say how to mend each fault."`

	CheckMonolith checkMonolithCommand `cmd:"" group:"Adopt it" help:"Check that a monolith's endpoint keeps the contract."`
	Shadow        shadowCommands       `cmd:"" group:"Adopt it" help:"Learn whether the relay would have done as your old path did."`

	Completion kongplete.InstallCompletions `cmd:"" group:"Set it up" help:"Print the line that turns on completion in your shell."`
}

const description = `An ACH payment pipeline on AWS that moves money exactly once.

Exit codes: 0 done, 1 failed, 3 not found, 4 refused, 5 needs a person, 80 bad usage.`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	term := terminal{out: os.Stdout, err: os.Stderr}
	if isatty.IsTerminal(os.Stdin.Fd()) {
		term.in = os.Stdin
	}
	parser := newParser(ctx, term)
	kongplete.Complete(parser)
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	parser.FatalIfErrorf(exitWith(command.Run()))
}

func newParser(ctx context.Context, term terminal) *kong.Kong {
	return kong.Must(new(cli),
		kong.Name("achrelay"),
		kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.TypeMapper(reflect.TypeFor[time.Time](), kong.MapperFunc(readDay)),
		kong.Writers(term.out, term.err),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(term),
	)
}

// readDay takes one spelling of a date, since 01/02/2027 has two meanings.
func readDay(c *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := c.Scan.PopValueInto("date", &text); err != nil {
		return err
	}
	day, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return fmt.Errorf("%q is not a date written like 2027-01-31", text)
	}
	target.Set(reflect.ValueOf(day))
	return nil
}
