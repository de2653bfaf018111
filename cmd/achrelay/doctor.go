package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/achrelay/achrelay/infra/release"
	"github.com/achrelay/achrelay/internal/doctor"
)

type doctorCommand struct {
	stageFlags
	Prove    bool          `help:"Also send a debit, a duplicate, a void and a forged webhook through the stage. A live stage refuses."`
	Merchant string        `and:"payer" placeholder:"ID" help:"The vendor's test merchant, for --prove. The simulator needs none."`
	Account  string        `and:"payer" placeholder:"REF" help:"A vaulted test account of that merchant."`
	Proofs   string        `type:"path" default:"proofs" placeholder:"DIR" help:"Where --prove saves a deployed build's report, and cdk looks for it (default: proofs)."`
	Wait     time.Duration `default:"3m" help:"How long each check may take."`
	JSON     bool          `help:"Print the report as JSON."`
}

func (doctorCommand) Help() string {
	return `It exits 0 only if every check passes.

Examples:

	achrelay doctor --stage live
	achrelay doctor --stage test --prove
	achrelay doctor --stage test --prove --merchant 700/701 --account acct-42`
}

func (c doctorCommand) Run(ctx context.Context, term terminal) error {
	if c.Wait <= 0 {
		return errors.New("--wait must be above zero")
	}
	h, err := c.open(ctx, term)
	if err != nil {
		return err
	}
	lines := term
	if c.JSON {
		lines.out = term.err
	}
	report, err := doctor.Run(ctx, h, doctor.Options{
		Prove: c.Prove, Merchant: c.Merchant, Account: c.Account, Wait: c.Wait,
		Progress: func(r release.Result) { printCheck(lines, r) },
	})
	if err != nil {
		return err
	}
	if c.JSON {
		if err := term.json(report); err != nil {
			return err
		}
	}
	if !report.Passed() {
		return errors.New("the stage has faults")
	}
	lines.say("All %d checks passed.", len(report.Results))
	if c.Prove && report.Build != "" {
		path, err := report.Save(c.Proofs)
		if err != nil {
			return fmt.Errorf("--proofs: %w", err)
		}
		lines.say("Build %s may go live. Its report is %s", report.Build, path)
	}
	return nil
}

func printCheck(term terminal, r release.Result) {
	if r.Passed {
		term.say("ok    %-28s %s", r.Check, r.Detail)
		return
	}
	term.say("FAIL  %-28s %s", r.Check, r.Detail)
	term.say("      To mend it: %s", r.Mend)
}
