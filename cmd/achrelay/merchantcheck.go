package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/store"
)

type merchantCheckCommand struct {
	Merchants []string `arg:"" optional:"" help:"Which ones. The default is all."`
	stageFlags
	jsonFlag
}

func (merchantCheckCommand) Help() string {
	return `Signs in as each merchant, as the workers would, and changes nothing. Exits 5 unless all pass.

Examples:

	achrelay merchant check
	achrelay merchant check 700/701 700/702`
}

// checked is one merchant's result: ok, denied, failed or skipped.
type checked struct {
	Merchant string `json:"merchant"`
	Result   string `json:"result"`
	Why      string `json:"why,omitempty"`
}

func (c merchantCheckCommand) Run(ctx context.Context, term terminal) error {
	h, err := c.open(ctx, term)
	if err != nil {
		return err
	}
	vendor, _, err := adapters.Open(ctx, h)
	if err != nil {
		return err
	}
	table, ids := store.New(h), c.Merchants
	if len(ids) == 0 {
		if ids, err = table.MerchantIDs(ctx); err != nil {
			return err
		}
	}
	results, err := checkMerchants(ctx, vendor, table, ids, term.progress("merchants checked"))
	if err != nil {
		return err
	}
	var rows [][]string
	for _, r := range results {
		if r.Result != "ok" {
			rows = append(rows, []string{r.Merchant, r.Result, r.Why})
		}
	}
	err = c.print(term, map[string]any{"merchants": results}, func() {
		term.table(rows)
		term.say("%d of %s passed.", len(ids)-len(rows), ops.Several(len(ids), "merchant"))
	})
	if err == nil && len(rows) > 0 {
		return errNeedsPerson
	}
	return err
}

// maxRefusals in a row point at the secret and not at the merchants, and the
// vendor may lock out a key that keeps failing.
const maxRefusals = 5

func checkMerchants(ctx context.Context, vendor processor.Reader, table *store.Store, ids []string, progress ops.Progress) ([]checked, error) {
	results, refusals := []checked{}, map[string]int{}
	for i, id := range ids {
		progress(i, len(ids))
		secret, err := table.SecretOf(ctx, id)
		if err != nil {
			return nil, err
		}
		if refusals[secret] == maxRefusals {
			results = append(results, checked{id, "skipped", fmt.Sprintf("its credentials failed for %d merchants in a row", maxRefusals)})
			continue
		}
		refusals[secret]++
		switch err := vendor.Check(ctx, id); {
		case err == nil:
			results, refusals[secret] = append(results, checked{Merchant: id, Result: "ok"}), 0
		case errors.Is(err, processor.ErrDenied):
			results = append(results, checked{id, "denied", redact.Text(err.Error())})
		default:
			results = append(results, checked{id, "failed", redact.Text(err.Error())})
		}
	}
	return results, nil
}
