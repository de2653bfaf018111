package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/achrelay/achrelay/internal/conformance"
)

type checkMonolithCommand struct {
	URL    string `required:"" env:"ACHRELAY_MONOLITH_URL" help:"The monolith's base URL."`
	Secret string `required:"" env:"ACHRELAY_MONOLITH_SECRET" help:"Its whsec_ signing secret."`
	JSON   bool   `help:"Print the results as JSON."`
}

func (checkMonolithCommand) Help() string {
	return `It makes test payments through a hook that only a test environment mounts. Exits 0 if every check passes.

Example:

	achrelay check-monolith --url http://127.0.0.1:3000 --secret whsec_…`
}

func (c checkMonolithCommand) Run(ctx context.Context, term terminal) error {
	report, err := conformance.Run(ctx, conformance.Config{URL: c.URL, Secret: c.Secret}, func(r conformance.Result) {
		if !c.JSON {
			fmt.Fprintln(term.out, r)
		}
	})
	if err != nil {
		return err
	}
	if c.JSON {
		err = term.json(report)
	} else {
		fmt.Fprintf(term.out, "\n%s\n", report.Summary())
	}
	if !report.Passed() {
		return errors.Join(err, errors.New("the monolith did not pass"))
	}
	return err
}
