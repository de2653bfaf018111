package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/shadow/compare"
)

func TestShadowReport(t *testing.T) {
	const sample = "../../examples/shadow/old-path"
	data, err := os.ReadFile(sample + ".csv")
	require.NoError(t, err)
	export := string(data)
	report := func(text string, args ...string) (string, int) {
		path := filepath.Join(t.TempDir(), "export.csv")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		return operate(t, nil, append([]string{"shadow", "report", "--legacy", path, "--grace", "1h"}, args...)...)
	}

	r := operated(t)
	output, code := report(export)
	assert.Equal(t, 3, code)
	assert.Contains(t, output, "that it is the shadow stage")

	acts, err := compare.ReadExport(strings.NewReader(export), compare.Format{})
	require.NoError(t, err)
	for _, a := range acts {
		a.At = a.At.Add(time.Minute)
		require.NoError(t, r.Store.Record(t.Context(), a))
	}

	same, code := report(export, "--need", "debit=3,returned=1")
	assert.Zero(t, code, same)
	assert.Contains(t, same, "This proves nothing about: credit, refund,")
	assert.Contains(t, same, "Verdict: same")
	assert.Equal(t, same, mustOperate(t, "shadow", "report", "--legacy", sample+".jsonl", "--grace", "1h", "--need", "debit=3,returned=1"))
	resaved := "\ufeffDecember\r\n\r\n" + strings.NewReplacer(",", ";", ".", ",", "2026-12-", "2026/12/", "0b9e6a52", "0B9E6A52", "\n", "\r\n").Replace(export)
	output, _ = report(resaved, "--need", "debit=3,returned=1")
	assert.Equal(t, same, output)

	output, code = report(export, "--json")
	assert.Equal(t, 3, code)
	assert.Contains(t, output, `"lacking":{"debit":97,"returned":4,"settled":98}`)

	output, code = report(strings.Replace(export, "700/702", "700/701\x1b[2J", 1))
	assert.Equal(t, 5, code)
	assert.Contains(t, output, "1 different merchant: debit\n  5f0c1d7e-82aa-4b36-b1d4-0e9a7c3f6218  old path 700/701")
	assert.NotContains(t, output, "\x1b")

	output, code = report(strings.Replace(export, "2026-12-03", "12/03/2026", 1))
	assert.Equal(t, 4, code)
	assert.Contains(t, output, `line 7: at "12/03/2026 12:00:00": the day and the month could be either way round: pass --date-order`)
	_, code = report(strings.Replace(export, "2026-12-03", "12/03/2026", 1), "--date-order", "mdy", "--need", "debit=1")
	assert.Zero(t, code)

	for _, args := range [][]string{{"--from", "soon"}, {"--from", "2027-01-02", "--to", "2027-01-01"}, {"--need", "debits=1"}, {"--zone", "Central"}} {
		output, code = report(export, args...)
		assert.Equal(t, 4, code)
		assert.Contains(t, output, args[0])
	}
}
