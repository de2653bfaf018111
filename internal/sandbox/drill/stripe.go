package drill

import (
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
	"github.com/achrelay/achrelay/internal/simulator/stripe"
)

// awkwardStripe is Stripe under the Faults scenario. Its keys last their real 24
// hours: the audit counts replays, so they cannot cover for the relay.
func awkwardStripe(seed uint64) stripe.Switches {
	return stripe.Switches{
		NeverCancels: seed%2 == 0, SearchLag: time.Hour, Latency: 5 * time.Millisecond,
		// Within the quiet period, since the 500 itself may be lost.
		FailRate: 0.02, AbandonRate: 0.02, FinishAfter: day,
		InquiryRate: 0.03, RefundFailRate: 0.1, CardRate: 0.03,
		Webhooks: simulator.Mishaps{Drop: 0.2, Repeat: 0.2, Reorder: 0.2},
	}
}

// ownCustomers gives each payer a customer, as on a real account, and names the
// account in both of the ways that a command may.
func ownCustomers(payments []payment) {
	for i, p := range payments {
		switch payer := p.id[:8]; {
		case p.account == "":
		case p.account == "acct-ok" && i%2 == 0:
			payments[i].account = "pm_" + payer
		default:
			payments[i].account = "cus_" + payer + "/" + p.account
		}
	}
}
