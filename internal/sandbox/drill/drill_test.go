package drill_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/audit"
	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func run(t *testing.T, opts drill.Options) *drill.Result {
	t.Helper()
	result, err := drill.Run(t.Context(), opts)
	require.NoError(t, err)
	return result
}

func requireClean(t *testing.T, result *drill.Result) {
	t.Helper()
	require.Empty(t, result.Findings, "seed %d: %+v", result.Seed, result.Stories)
	require.NotZero(t, result.LedgerCents)
}

// The seeds run one at a time, since each can keep two cores busy.
func TestTheDrillIsClean(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			requireClean(t, run(t, drill.Options{Scenario: drill.Faults, Seed: seed + 1, Payments: 1000}))
		})
	}
}

func TestTheDemosAreClean(t *testing.T) {
	t.Parallel()
	for scenario, states := range map[drill.Scenario][]string{drill.Everyday: {"settled", "returned"}, drill.VoidStorm: {"settled", "voided"}} {
		t.Run(string(scenario), func(t *testing.T) {
			t.Parallel()
			result := run(t, drill.Options{Scenario: scenario, Seed: 1, Payments: 100})
			requireClean(t, result)
			assert.Positive(t, result.Duplicates)
			assert.NotEmpty(t, result.Stories[0].Timeline)
			for _, state := range states {
				assert.Positive(t, result.States[state], state)
			}
		})
	}
}

func noHints(o *sandbox.Options) { o.Switches.HookDrop = 1 }

func TestWithEveryHintDroppedTheLedgerIsTheSame(t *testing.T) {
	t.Parallel()
	opts := drill.Options{Scenario: drill.Everyday, Seed: 2, Payments: 200}
	with := run(t, opts)
	opts.Adjust = noHints
	without := run(t, opts)
	requireClean(t, without)
	assert.Zero(t, without.Webhooks)
	assert.Equal(t, with.Report, without.Report)
}

func TestTheAuditMissesNoLedgerRow(t *testing.T) {
	t.Parallel()
	result := run(t, drill.Options{Scenario: drill.Everyday, Seed: 1, Payments: 20, Rested: func(s *sandbox.Sandbox) {
		_, err := s.Monolith.DB().ExecContext(t.Context(), `DROP TRIGGER ledger_no_delete;
			DELETE FROM payment_ledger_entries WHERE rowid = (SELECT max(rowid) FROM payment_ledger_entries)`)
		require.NoError(t, err)
	}})
	assert.Positive(t, result.Count(audit.Adrift))
}

// A saboteur defeats one defence from outside, by what it does to the relay's
// calls. It returns nil to let a call go on.
type saboteur func(sandbox.Party, *faults.Call) *http.Response

// unconditional lets a put overwrite the items whose name starts with prefix.
func unconditional(prefix string) saboteur {
	return func(_ sandbox.Party, c *faults.Call) *http.Response {
		var put map[string]json.RawMessage
		if c.Action == "PutItem" && bytes.Contains(c.Body, []byte(`"`+prefix)) && json.Unmarshal(c.Body, &put) == nil {
			delete(put, "ConditionExpression")
			c.Body, _ = json.Marshal(put)
		}
		return nil
	}
}

// voidsTriedOnce fails each void's first call, and swallows its retries.
func voidsTriedOnce() saboteur {
	var tried sync.Map
	return func(p sandbox.Party, c *faults.Call) *http.Response {
		if c.Voids() {
			if _, again := tried.LoadOrStore(c.Subject, true); !again {
				return c.Answer(http.StatusBadGateway, "")
			}
		}
		if p == sandbox.Sweeper {
			c.Body = bytes.ReplaceAll(c.Body, []byte("command#void"), []byte("command#none"))
		}
		return nil
	}
}

func emptyReports(_ sandbox.Party, c *faults.Call) *http.Response {
	c.Body = bytes.ReplaceAll(c.Body, []byte("<beginTransDate>20"), []byte("<beginTransDate>29"))
	c.Body = bytes.ReplaceAll(c.Body, []byte("<endTransDate>20"), []byte("<endTransDate>29"))
	return nil
}

func TestTheAuditFailsWhenADefenceIsDefeated(t *testing.T) {
	t.Parallel()
	for defence, c := range map[string]struct {
		sabotage saboteur
		kind     audit.Kind
		detail   string
	}{
		"none":                  {func(sandbox.Party, *faults.Call) *http.Response { return nil }, "", ""},
		"the inbox's condition": {unconditional("event#"), audit.Doubled, "reached the monolith"},
		"the journal":           {unconditional("command#"), audit.Doubled, "the processor was asked 2 times"},
		"the void's retry":      {voidsTriedOnce(), audit.Lost, "its void ended in no event"},
		"the reconciler":        {emptyReports, audit.Adrift, "the ledger has"},
	} {
		t.Run(defence, func(t *testing.T) {
			t.Parallel()
			opts := drill.Options{
				Scenario: drill.Mixed, Seed: 3, Payments: 120,
				Adjust: func(o *sandbox.Options) { o.Switches.HookDrop, o.Switches.DupTTL = 0.5, time.Nanosecond },
				Wire: func(p sandbox.Party, next http.RoundTripper) http.RoundTripper {
					return faults.Tap(func(call faults.Call) (*http.Response, error) {
						if resp := c.sabotage(p, &call); resp != nil {
							return resp, nil
						}
						return call.Send(next)
					})
				},
			}
			if c.kind == "" {
				requireClean(t, run(t, opts))
				return
			}
			opts.Patience = 15 * time.Second // a broken system may never rest
			result := run(t, opts)
			var details []string
			for _, f := range result.Findings {
				if f.Kind == c.kind {
					details = append(details, f.Detail)
				}
			}
			assert.Contains(t, fmt.Sprint(details), c.detail, "%+v", result.Findings)
			assert.NotEmpty(t, result.Stories)
		})
	}
}
