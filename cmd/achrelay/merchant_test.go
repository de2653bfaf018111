package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/deposits"
	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/processor/adapters"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/simulator/profitstars"
	"github.com/achrelay/achrelay/internal/store"
)

func merchantList(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "firms.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestImportIsAllOrNothingAndIdempotent(t *testing.T) {
	r := operated(t)
	const list = "entity,location,name,trust,reconcile_from\n700,701,Firm A,no,2020-01-01\n700,702,Firm A trust,yes,\n"
	output, code := operate(t, nil, "merchant", "import", merchantList(t, list+"700,7E+02,Firm B,no,\n"))
	assert.Equal(t, 4, code)
	assert.Contains(t, output, `line 4: merchant "700/7E+02"`)
	assert.Contains(t, mustOperate(t, "merchant", "import", merchantList(t, list), "--dry-run"), "2020-01-01")
	assert.Contains(t, mustOperate(t, "merchant", "list"), "No merchants yet")

	output = mustOperate(t, "merchant", "import", merchantList(t, list))
	assert.Contains(t, output, "2 added, 0 changed, 0 unchanged")
	assert.Contains(t, output, "Reports reach back only to")
	read, err := r.Store.ChangeMerchant(t.Context(), rig.Merchant, func(m *store.Merchant) bool { m.Cursor = r.Clock.Now().UTC(); return true })
	require.NoError(t, err)
	assert.Equal(t, "2 merchants: 0 added, 0 changed, 2 unchanged.\n", mustOperate(t, "merchant", "import", merchantList(t, list)))
	again, err := r.Store.Merchant(t.Context(), rig.Merchant)
	require.NoError(t, err)
	assert.True(t, read.Cursor.Equal(again.Cursor), "the cursor is not sent back twice")

	assert.Contains(t, mustOperate(t, "merchant", "add", "700/702", "--name", "IOLTA"), "1 changed")
	assert.Contains(t, mustOperate(t, "merchant", "list", "--json"), `"id":"700/702","name":"IOLTA","trust":true`)
	mustOperate(t, "merchant", "add", "700/702", "--no-trust")
	assert.Contains(t, mustOperate(t, "merchant", "list", "--json"), `"id":"700/702","name":"IOLTA","trust":false`)
}

func TestAFirmWithOnlyOlderPaymentsGetsItsLateReturn(t *testing.T) {
	r := operated(t)
	r.Processor.SetWebhookURL("")
	elsewhere, _, err := adapters.Open(t.Context(), r.Host)
	require.NoError(t, err)
	old := rig.NewDebit("acct-R10-late29")
	_, err = elsewhere.Submit(t.Context(), old)
	require.NoError(t, err)
	r.Clock.Jump(30 * 24 * time.Hour)

	o, err := ops.New(r.Host, "on-call") // the CLI's own clock has not jumped
	require.NoError(t, err)
	_, err = o.Enrol(t.Context(), []roster.Entry{{ID: rig.Merchant, ReconcileFrom: o.Now().AddDate(0, 0, -2)}}, nil)
	require.NoError(t, err)
	r.Run()
	assert.Equal(t, "R10", r.AwaitEvent(old.PaymentID, "returned").Code)
	assert.Empty(t, r.Metric(resources.ReportGaps))
	r.Await("the return to be counted", func() bool { return strings.Contains(mustOperate(t, "returns"), "1 return in") })
	assert.Regexp(t, `R10 +1 +unauthorized`, mustOperate(t, "returns", "--check"))
}

func TestCheckNamesWhoFailsAndDoesNotLoop(t *testing.T) {
	r := operated(t)
	mustOperate(t, "merchant", "import", merchantList(t, "merchant\n1/1\n1/2\n1/3\n1/4\n1/5\n1/6\n1/7\n"))
	assert.Equal(t, "7 of 7 merchants passed.\n", mustOperate(t, "merchant", "check"))

	r.Processor.SetUnknown(1, 2, true)
	mustOperate(t, "merchant", "add", "1/3", "--secret", "achrelay/local/merchants/missing")
	output, code := operate(t, nil, "merchant", "check")
	assert.Equal(t, 5, code)
	assert.Regexp(t, `1/2 +denied .*does not exist.*\n1/3 +denied .*merchants/missing.*\n5 of 7`, output)

	r.Processor.RefuseAllCredentials(true)
	output, _ = operate(t, nil, "merchant", "check")
	assert.Regexp(t, `1/7 +skipped`, output)
	assert.Equal(t, maxRefusals, r.Processor.Stats().RefusedSignIns)
}

func TestDepositsInEachFormat(t *testing.T) {
	r := operated(t)
	mustOperate(t, "merchant", "add", rig.Merchant, "--trust")
	r.Run()
	id := r.Debit("acct-ok")
	r.AwaitEvent(id, "settled")
	r.Processor.Plant(700, 701, r.Clock.Now(), profitstars.ForeignLine)
	r.Processor.Plant(700, 701, r.Clock.Now(), profitstars.Fee)
	date := func(days int) string { return time.Now().AddDate(0, 0, days).Format(time.DateOnly) }
	line := []string{"deposits", "--merchant", rig.Merchant, "--from", date(-2), "--to", date(2)}

	output, code := operate(t, nil, append(line, "--check")...)
	assert.Equal(t, 5, code)
	assert.Regexp(t, `payment +\$1,250.00 +`+id, output)
	assert.Contains(t, output, "a fee was taken from a trust account")
	assert.Contains(t, mustOperate(t, append(line, "--csv")...), ",'=1+1,unknown_line\n")
	var s deposits.Statement
	require.NoError(t, json.Unmarshal([]byte(mustOperate(t, append(line, "--json")...)), &s))
	assert.Equal(t, 2, s.Flagged)

	for more, want := range map[string]int{"--csv --json": 80, "--to " + date(-3): 4, "--to " + date(400): 4, "--merchant 700": 4} {
		output, code := operate(t, nil, append(line, strings.Fields(more)...)...)
		assert.Equal(t, want, code, "%s: %s", more, output)
	}
	t.Setenv(sandbox.ProcessorName, "stripe")
	t.Setenv(sandbox.StripeURL, r.ProcessorAddress())
	t.Setenv("ACHRELAY_STRIPE_API_KEY", "sk_simulated_1")
	output, code = operate(t, nil, line...)
	assert.Equal(t, 4, code)
	assert.Contains(t, output, "reads no deposits from stripe")
}
