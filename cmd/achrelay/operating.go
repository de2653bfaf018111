package main

import (
	"cmp"
	"context"
	"os"
	"os/user"
	"strconv"

	"github.com/achrelay/achrelay/internal/ops"
)

type operatingCommands struct {
	Status    statusCommand    `cmd:"" help:"Show whether money is flowing, and where it is stuck."`
	Trace     traceCommand     `cmd:"" help:"Tell one payment's story."`
	Parked    parkedCommands   `cmd:"" help:"List and mend the work that needs a person."`
	Pause     pauseCommand     `cmd:"" help:"Make a worker's or a merchant's work wait. Nothing is lost."`
	Resume    resumeCommand    `cmd:"" help:"End a pause, or try a held merchant now."`
	Reconcile reconcileCommand `cmd:"" help:"Have the processor's reports read now, and wait for it."`
	Merchant  merchantCommands `cmd:"" help:"Set merchants up, list them and test their credentials."`
	Deposits  depositsCommand  `cmd:"" help:"Tie a merchant's bank deposits to its payments."`
	Returns   returnsCommand   `cmd:"" help:"Show returns by code, and each merchant's rates against Nacha's limits."`
	Console   consoleCommand   `cmd:"" help:"Serve the console on loopback until interrupted."`
}

// operatorFlags say which stage to operate, and who does.
type operatorFlags struct {
	stageFlags
	As string `env:"ACHRELAY_OPERATOR" placeholder:"NAME" help:"Your name on the record. The default is your user name."`
}

func (f operatorFlags) operator(ctx context.Context, term terminal) (*ops.Operator, error) {
	h, err := f.open(ctx, term)
	if err != nil {
		return nil, err
	}
	return ops.New(h, cmp.Or(f.As, userName()))
}

// userName is the user's id where the system has no name for it, as in a container.
func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return "user " + strconv.Itoa(os.Getuid())
}

type jsonFlag struct {
	JSON bool `help:"Print the result as JSON."`
}

// print writes a result as JSON, or else for people.
func (f jsonFlag) print(term terminal, result any, forPeople func()) error {
	if f.JSON {
		return term.json(result)
	}
	forPeople()
	return nil
}
