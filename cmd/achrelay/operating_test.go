package main

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/ops"
	"github.com/achrelay/achrelay/internal/sandbox/rig"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

// operated starts a rig, and puts its settings where the CLI reads them.
func operated(t testing.TB) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	for name, value := range r.Env {
		t.Setenv(name, value)
	}
	return r
}

// operate runs a command line as main does, and returns all that it wrote.
func operate(t testing.TB, typed io.Reader, args ...string) (output string, code int) {
	t.Helper()
	var out strings.Builder
	command, err := newParser(t.Context(), terminal{out: &out, err: &out, in: typed}).Parse(args)
	if err == nil {
		err = exitWith(command.Run())
	}
	if coder := kong.ExitCoder(nil); errors.As(err, &coder) {
		return out.String() + err.Error(), coder.ExitCode()
	}
	require.NoError(t, err)
	return out.String(), 0
}

func mustOperate(t testing.TB, args ...string) string {
	t.Helper()
	output, code := operate(t, nil, args...)
	require.Zero(t, code, output)
	return output
}

func refuseAll(r *rig.Rig, words string) {
	r.Endpoint.Follow(func(w http.ResponseWriter, e monolithapi.Event) bool {
		return e.Type != monolithapi.Ping && rig.Reply(w, http.StatusUnprocessableEntity, monolithapi.Reply{EventID: e.EventID, Error: words})
	})
}

func TestBulkRetryStatesItsReachFirst(t *testing.T) {
	r := operated(t)
	refuseAll(r, "no")
	r.Run()
	e := rig.NewSettled()
	r.Push(e)
	r.AwaitParked(store.MonolithRefused)
	r.Endpoint.Follow(nil)

	var page ops.ParkedPage
	require.NoError(t, json.Unmarshal([]byte(mustOperate(t, "parked", "list", "--json")), &page))
	require.Len(t, page.Items, 1)
	assert.Equal(t, e.PaymentID, page.Items[0].Payment)
	_, code := operate(t, nil, "status", "--check")
	assert.Equal(t, 5, code)

	for typed, says := range map[io.Reader]string{nil: "add --yes", strings.NewReader("\n"): "nothing was changed"} {
		output, code := operate(t, typed, "parked", "retry", "--all")
		assert.Equal(t, 4, code)
		assert.Contains(t, output, "retry 1 item parked in stage local")
		assert.Contains(t, output, says)
	}
	require.Len(t, r.Parked(), 1)
	output, _ := operate(t, strings.NewReader("y\n"), "parked", "retry", "--all", "--as", "on-call")
	assert.Contains(t, output, "Retried 1 item.")
	r.AwaitEvent(e.PaymentID, "settled")
	assert.Contains(t, mustOperate(t, "trace", e.PaymentID), "retried by on-call")
	assert.JSONEq(t, `{"changed":0,"skipped":[]}`, mustOperate(t, "parked", "retry", "--all", "--yes", "--json"))
}

func TestOthersTextStaysTextAndSecretsStayOut(t *testing.T) {
	const hostile, payer = "\x1b[2J\x1b]0;x\a\u009b31m\u202e\r\n<b>", "Client 7"
	r := operated(t)
	refuseAll(r, hostile)
	r.Run()
	e := rig.NewSettled()
	e.Reason = hostile
	r.Push(e)
	body := `{"type":"paid","payer":"` + payer + `"}`
	_, _, err := r.SendWebhook(t.Context(), []byte(body))
	require.NoError(t, err)
	r.Await("both to be parked", func() bool { return len(r.Parked()) == 2 })
	unreadable := r.Parked()[1].Payment
	r.AwaitItem(store.FactKey(r.Debit("acct-1"), monolithapi.Submitted), func(it *store.Item) bool { return it.State == store.Parked })

	all := r.Logs()
	for _, args := range [][]string{{"status"}, {"parked", "list"}, {"trace", e.PaymentID}} {
		for flag, spelled := range map[string]string{"--json=false": `\x1b[2J`, "--json": `\u001b[2J`} {
			output := mustOperate(t, append(args, flag)...)
			assert.Contains(t, output, spelled, args)
			assert.False(t, strings.ContainsAny(output, "\x1b\a\u009b\u202e\r"), "%q", output)
			all += output + mustOperate(t, "trace", unreadable, flag)
		}
	}
	var p ops.Payment
	require.NoError(t, json.Unmarshal([]byte(mustOperate(t, "trace", e.PaymentID, "--json")), &p))
	assert.Contains(t, p.Items[0].Detail, hostile, "a script gets the text as it came")

	file := filepath.Join(t.TempDir(), "body")
	all += mustOperate(t, "parked", "body", unreadable, "--out", file)
	written, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, body, string(written))
	assert.NotContains(t, all, payer)
	for name, value := range r.Env {
		if strings.HasPrefix(name, "ACHRELAY_") && (strings.HasSuffix(name, "_SECRET") || strings.HasSuffix(name, "_KEY")) {
			assert.NotContains(t, all, strings.TrimPrefix(value, "whsec_"), name)
		}
	}
}

func TestOperatingExitCodes(t *testing.T) {
	r := operated(t)
	_, err := r.Store.RequestReport(t.Context(), rig.Merchant)
	require.NoError(t, err)
	for line, want := range map[string]int{
		"status":                                   0,
		"pause --merchant 700/701":                 0,
		"reconcile --since 2020-01-01 --wait 0":    0,
		"trace nothing":                            3,
		"pause --merchant 1/2":                     3,
		"parked list --cause nothing":              3,
		"pause":                                    4,
		"resume settlement --merchant 700/701":     4,
		"parked list --limit 5000":                 4,
		"reconcile --since 2999-01-01":             4,
		"reconcile --wait 10ms":                    5, // no reconciler runs
		"parked retry":                             80,
		"parked retry x --all":                     80,
		"parked discard --all":                     80,
		"parked resolve x --note n":                80,
		"reconcile --since yesterday":              80,
		"parked discard --all --yes --reason=gone": 0,
	} {
		output, code := operate(t, nil, strings.Fields(line)...)
		assert.Equal(t, want, code, "%s: %s", line, output)
	}
}
