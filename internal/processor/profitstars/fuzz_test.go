package profitstars_test

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/monolithapi"
)

// FuzzReply gives the same bytes to every reader, as a whole reply and as a result.
func FuzzReply(f *testing.F) {
	f.Add(faultBody(badCredentials))
	f.Add(eventRow("Returned NSF", "ReturnCode", "R01") + eventRow("Notice Of Change", "NoticeOfChange", "C01-x"))
	f.Add(transaction("Processed", "ReferenceNumber", "T:LIVE"))
	for _, r := range []reply{code("Duplicate_Transaction"), code("NSF")} {
		w := httptest.NewRecorder()
		r(w, sale)
		f.Add(w.Body.String())
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, r := range []reply{raw(200, text), result(text)} {
			c, _ := answering(replies{sale: r, byField1: matches(text), byNumber: r, events: r})
			if p, err := c.Submit(t.Context(), debit); err == nil {
				require.NotEqual(t, processor.Missing, p.Status)
			}
			if p, err := c.Lookup(t.Context(), query); err == nil && p.Status != processor.Missing {
				require.Positive(t, p.AmountCents)
			}
			got, _ := c.Report(t.Context(), merchant, thursday, thursday)
			for _, fact := range got.Facts {
				require.True(t, monolithapi.IsUUID(fact.PaymentID))
				require.Contains(t, monolithapi.FactTypes(), fact.Type)
				require.Positive(t, fact.AmountCents)
				require.LessOrEqual(t, fact.AmountCents, int64(monolithapi.MaxAmountCents))
			}
		}
	})
}
