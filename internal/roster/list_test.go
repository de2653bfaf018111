package roster_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/roster"
	"github.com/achrelay/achrelay/internal/table"
)

var rules = roster.Rules{Stage: "local", Now: time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)}

func read(list string) ([]roster.Entry, error) {
	return rules.Read(strings.NewReader(list), table.Dates{})
}

func TestAListAsSpreadsheetsSaveIt(t *testing.T) {
	clean, err := os.ReadFile("testdata/merchants.csv")
	require.NoError(t, err)
	want, err := read(string(clean))
	require.NoError(t, err)
	require.Len(t, want, 4)
	assert.Equal(t, roster.Entry{
		ID: "71000/71002", Name: "Firm É, trust", Trust: new(true),
		Secret: "achrelay/local/merchants/firm-e", ReconcileFrom: time.Date(2026, 11, 3, 0, 0, 0, 0, time.UTC),
	}, want[3])

	for name, list := range map[string]string{
		"a title, semicolons and two id columns": "\ufeffOur firms;;;;;\r\n;;;;;\r\n" +
			"Entity ID;Location ID;Firm Name;Account Type;Secret;Reconcile From\r\n" +
			"700;701;Firm A operating;Operating;;28.12.2026\r\n0700;702,00;Firm A  trust ;IOLTA;;28.12.2026\r\n;;;;;\r\n" +
			"71\u00a0000;71001.0;Firm É, operating;Operating;achrelay/local/merchants/firm-e;\r\n" +
			"71,000;71,002;Firm É, trust;Trust;achrelay/local/merchants/firm-e;03.11.2026\r\n",
		"cells kept as text, and a repeated row": "Merchant,Name,Trust?,Secret,Reconcile from,Notes\n" +
			"'700/701,Firm A operating,FALSE,,12/28/2026,\n\"=\"\"700/702\"\"\",\"Firm A\ntrust\",TRUE,,12/28/2026 0:00,call first\n" +
			"71000 / 71001,\"Firm É, operating\",N,achrelay/local/merchants/firm-e,,\n" +
			strings.Repeat("71000/71002,\"Firm É, trust\",Y,achrelay/local/merchants/firm-e,11/3/26,\n", 2),
	} {
		got, err := read(list)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	const key = "k3y-0f-firm-a"
	for list, says := range map[string]string{
		"merchant\n700/701\n2-Jan":                     `line 3: merchant "2-Jan": must be entity/location`,
		"merchant\n0.998573466":                        "line 2: merchant \"0.998573466\": must be entity/location, two whole numbers such as 700/701; if a spreadsheet changed it",
		"merchant\n1/2/2027":                           `line 2: merchant "1/2/2027"`,
		"entity,location\n1.23E+09,701":                `line 2: merchant "1.23E+09/701"`,
		"entity,location\n1.000,701":                   `line 2: merchant "1.000/701"`,
		"entity,location\n700,":                        `line 2: merchant "700"`,
		"merchant,location\n700/701,702":               "line 2: merchant 700/701: the location column says 702",
		"merchant,trust\n700/701,maybe":                `line 2: trust "maybe": must be yes or no`,
		"merchant,trust\n700/701,yes\n700/701,no":      "line 3: merchant 700/701 is also on line 2",
		"merchant,reconcile_from\n700/701,01/02/2026":  "either way round",
		"merchant,reconcile_from\n700/701,2027-06-01":  "line 2: reconcile from 2027-06-01: that day has not come",
		"merchant,name\n700/701,Firm \xc9":             "UTF-8",
		"merchant,secret\n700/701," + key:              "line 2: secret: must be the name or ARN of a secret under achrelay/local/merchants/",
		"merchant,secret\n1/2,achrelay/qa/merchants/a": "line 2: secret: must be",
		"merchant,store key\n700/701," + key:           "line 2: a list must hold no key",
		"merchant\n" + strings.Repeat("x\n", 25):       "and 5 more",
		"merchant\n" + strings.Repeat("1/2\n", 10_001): "the most is 10000",
		"merchant,name\n":                              "no merchant",
	} {
		entries, err := read(list)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), key)
		assert.Empty(t, entries)
	}
}

func TestStripeHasItsOwnRules(t *testing.T) {
	stripe := roster.Rules{Stage: "local", Stripe: true}
	require.NoError(t, stripe.Check(roster.Entry{ID: "acct_1"}))
	require.ErrorContains(t, stripe.Check(roster.Entry{ID: "700/701"}), "connected account")
	require.ErrorContains(t, stripe.Check(roster.Entry{ID: "self", Secret: "achrelay/local/merchants/a"}), "no credentials of its own")
}

func FuzzRead(f *testing.F) {
	f.Add("entity;location;trust;secret\n1,700;0701.0;x;arn:aws:secretsmanager:us-east-1:000000000000:secret:achrelay/local/merchants/a-Ab12Cd")
	f.Add("merchant,name,reconcile_from\n700/701,Firm A,2026-12-28")
	f.Fuzz(func(t *testing.T, list string) {
		entries, _ := read(list)
		for _, e := range entries {
			require.NoError(t, rules.Check(e))
		}
	})
}
