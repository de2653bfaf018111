package drill_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/achrelay/achrelay/internal/sandbox"
	"github.com/achrelay/achrelay/internal/sandbox/drill"
	"github.com/achrelay/achrelay/internal/sandbox/faults"
)

func TestTheDrillIsCleanOnStripe(t *testing.T) {
	result := run(t, drill.Options{Scenario: drill.Faults, Seed: 1, Payments: 1000, ProcessorName: "stripe"})
	requireClean(t, result)
	for _, mishap := range []string{"500 after a debit", "500 with the debit undone", "inquiry", "refund failed", "card disputed", "webhook never sent"} {
		assert.Positive(t, result.Faults["stripe: "+mishap], mishap)
	}
}

func answering(action, body string) saboteur {
	return func(_ sandbox.Party, c *faults.Call) *http.Response {
		if c.Action != action {
			return nil
		}
		return c.Answer(http.StatusOK, body)
	}
}

func TestTheAuditFailsOnStripeWhenADefenceIsDefeated(t *testing.T) {
	t.Parallel()
	for finding, sabotage := range map[string]saboteur{
		"the processor was asked 2 times": unconditional("command#"), // although the key stops a second debit
		"the ledger has":                  answering("GET /v1/disputes", `{"data":[]}`),
		"told refunded":                   answering("POST /v1/refunds", `{"status":"succeeded"}`),
	} {
		t.Run(finding, func(t *testing.T) {
			t.Parallel()
			result := run(t, drill.Options{
				Scenario: drill.Mixed, Seed: 3, Payments: 120, ProcessorName: "stripe", Patience: 15 * time.Second,
				Wire: func(p sandbox.Party, next http.RoundTripper) http.RoundTripper {
					return faults.Tap(func(call faults.Call) (*http.Response, error) {
						if resp := sabotage(p, &call); resp != nil {
							return resp, nil
						}
						return call.Send(next)
					})
				},
			})
			assert.Contains(t, fmt.Sprint(result.Findings), finding)
		})
	}
}
