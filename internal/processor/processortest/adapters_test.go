package processortest_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/processortest"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
	"github.com/achrelay/achrelay/internal/processor/stripe"
	simprofitstars "github.com/achrelay/achrelay/internal/simulator/profitstars"
	simstripe "github.com/achrelay/achrelay/internal/simulator/stripe"
)

func TestProfitStars(t *testing.T) {
	processortest.Run(t, processortest.Subject{
		Processor: "profitstars", Merchant: "700/701", OtherMerchant: "710/711",
		Simulate: func(now func() time.Time, secret string) (http.Handler, func(string) int) {
			sim := simprofitstars.New(simprofitstars.Config{Now: now, Day: processortest.Day, StoreID: 12, StoreKey: secret})
			return sim, func(id string) int { return sim.Books()[id].Live }
		},
		Open: func(url, secret string, transport http.RoundTripper, now func() time.Time) processor.Processor {
			return profitstars.New(profitstars.Config{
				URL: url + "/PV", Transport: transport, Now: now,
				Credentials: func(context.Context, string) (profitstars.Credentials, error) {
					return profitstars.Credentials{StoreID: "12", StoreKey: secret}, nil
				},
			})
		},
	})
}

func TestStripe(t *testing.T) {
	for _, merchant := range []string{"self", "acct_1"} {
		t.Run(merchant, func(t *testing.T) {
			processortest.Run(t, processortest.Subject{
				Processor: "stripe", Merchant: merchant, OtherMerchant: "acct_2",
				Simulate: func(now func() time.Time, secret string) (http.Handler, func(string) int) {
					sim := simstripe.New(simstripe.Config{
						Now: now, Day: processortest.Day, Key: secret, Switches: simstripe.Switches{SearchLag: time.Hour, CardRate: 1, InquiryRate: 1},
					})
					return sim, func(id string) int { return sim.Books()[id].Live }
				},
				Open: func(url, secret string, transport http.RoundTripper, now func() time.Time) processor.Processor {
					key := func(context.Context) (string, error) { return secret, nil }
					return stripe.New(stripe.Config{URL: url, Key: key, Transport: transport, Now: now})
				},
			})
		})
	}
}
