package conformance

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runOn(t *testing.T, flaw, secret string) Report {
	t.Helper()
	server := httptest.NewServer(newFake(flaw))
	defer server.Close()
	var seen []Result
	report, err := Run(t.Context(), Config{URL: server.URL + "/", Secret: secret, Transport: server.Client().Transport},
		func(r Result) { seen = append(seen, r) })
	require.NoError(t, err)
	require.Equal(t, report.Results, seen)
	return report
}

func (r Report) named(status Status) (names []string) {
	for _, result := range r.Results {
		if result.Status == status {
			names = append(names, result.Check)
		}
	}
	return names
}

func TestCorrectMonolithsPass(t *testing.T) {
	for _, variant := range []string{"", "ignores providers"} {
		report := runOn(t, variant, secret)
		assert.True(t, report.Passed(), report.String())
		assert.Equal(t, "PASS: 18 of 18 checks passed.", report.Summary())
	}
}

func TestEachFlawFailsTheRightCheck(t *testing.T) {
	// A flaw must fail the check that names it, and no check outside also.
	ruleUsers := []string{"repeats", "concurrent-repeats", "concurrent-facts", "void-before-payment", "unknown-fields", "unknown-codes", "refusals", "one-transaction"}
	for flaw, want := range map[string]struct {
		check string
		also  []string
	}{
		"redirects to a login":           {check: "ping"},
		"answers with a page":            {check: "ping"},
		"no signature check":             {"bad-signatures", []string{"stale-signatures", "forged-event"}},
		"verifies only pings":            {check: "forged-event"},
		"no timestamp check":             {check: "stale-signatures"},
		"reads only the first signature": {check: "secret-rotation"},
		"verifies rewritten JSON":        {check: "raw-body"},
		"drops unknown payments":         {"unknown-payment", []string{"void-before-payment"}},
		"credits every copy":             {"repeats", []string{"concurrent-repeats"}},
		"refuses repeats":                {"repeats", []string{"concurrent-repeats"}},
		"check then insert":              {"concurrent-repeats", []string{"concurrent-facts"}},
		"no row lock":                    {check: "concurrent-facts"},
		"last event wins":                {"every-order", ruleUsers},
		"latest occurred_at wins":        {"every-order", ruleUsers},
		"float dollars":                  {"every-order", ruleUsers},
		"ignores sequences":              {check: "every-order"},
		"waits for settled":              {check: "every-order"},
		"records before it looks":        {"void-before-payment", []string{"refusals"}},
		"waits for a provider's payment": {check: "void-before-payment"},
		"rejects unknown fields":         {check: "unknown-fields"},
		"knows only old codes":           {check: "unknown-codes"},
		"trusts the amount":              {check: "refusals"},
		"ledger outside the transaction": {check: "one-transaction"},
		"swallows errors":                {check: "one-transaction"},
		"slow":                           {check: "time-limit"},
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			report := runOn(t, flaw, secret)
			assert.False(t, report.Passed())
			assert.Contains(t, report.named(Fail), want.check)
			assert.Subset(t, append(slices.Clone(want.also), want.check), report.named(Fail), report.String())
			for _, result := range report.Results {
				if f := result.Failure; f != nil {
					assert.NotContains(t, []string{f.Sent, f.Got, f.Want, f.Fix}, "")
				}
			}
		})
	}
}

func TestAFailureTellsTheStory(t *testing.T) {
	assert.Regexp(t, `FAIL +every-order .*
 +sent: for payment [-0-9a-f]{36}: rejected, then held
 +got:  state "held", net_cents 0
 +want: state "rejected", net_cents 0
 +fix:  Store every event as a fact`, runOn(t, "last event wins", secret).String())
}

func TestWithoutTheHookIsNotAPass(t *testing.T) {
	report := runOn(t, "no hook", secret)
	assert.False(t, report.Passed())
	assert.Equal(t, []string{"ping", "bad-signatures", "stale-signatures", "secret-rotation", "raw-body", "unknown-payment", "time-limit"}, report.named(Pass))
	assert.Equal(t, "FAIL: 7 of 18 checks passed, 1 failed and 10 did not run. A check that did not run is not a pass.", report.Summary())
	text, err := json.Marshal(report)
	require.NoError(t, err)
	assert.Contains(t, string(text), `{"check":"repeats","about":"applies a repeated event once","status":"not_run","reason":"needs hook to pass"}`)
}

func TestFailOnceIsOptional(t *testing.T) {
	report := runOn(t, "no fail_once", secret)
	assert.True(t, report.Passed())
	assert.Equal(t, []string{"one-transaction"}, report.named(Unsupported))
	assert.Contains(t, report.Summary(), "17 of 18")
}

func TestAWrongSecretIsNamedButNotShown(t *testing.T) {
	text := runOn(t, "", "whsec_b3RoZXI=").String()
	assert.Contains(t, text, "Give both sides the same secret")
	assert.NotContains(t, text, "b3RoZXI")
}

func TestRepliesStayShortPlainText(t *testing.T) {
	got := runOn(t, "answers with a page", secret).Results[0].Failure.Got
	assert.Regexp(t, `^200 <html> \[2JWelcome!{183}\.\.\.$`, got)
}

func TestBadConfig(t *testing.T) {
	server := httptest.NewServer(newFake(""))
	defer server.Close()
	_, err := Run(t.Context(), Config{URL: server.Listener.Addr().String(), Secret: secret}, nil)
	require.ErrorContains(t, err, "must start with http://")
	_, err = Run(t.Context(), Config{URL: server.URL}, nil)
	require.ErrorContains(t, err, "secret")
}

func TestAnInterruptedRunIsNotAPass(t *testing.T) {
	server := httptest.NewServer(newFake(""))
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	report, err := Run(ctx, Config{URL: server.URL, Secret: secret}, func(Result) { cancel() })
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, report.Passed())
}
