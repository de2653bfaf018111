package conformance

import (
	"fmt"

	api "github.com/achrelay/achrelay/monolithapi"
)

// outcome is what the hook reports about a payment.
type outcome struct {
	State    string `json:"state"`
	NetCents int64  `json:"net_cents"`
}

func (o outcome) String() string {
	return fmt.Sprintf("state %.40q, net_cents %d", o.State, o.NetCents)
}

// derive is the rule from a debit's facts to its outcome. It shares no code
// with the example monolith, so that one mistake cannot pass in both.
func derive(amountCents int64, facts []api.Event) outcome {
	highest := map[api.EventType]int{}
	for _, fact := range facts {
		highest[fact.Type] = max(highest[fact.Type], fact.Sequence, 1)
	}
	known := func(t api.EventType) bool { return highest[t] > 0 }
	returned := highest[api.Returned] > highest[api.Recovered]
	cancelled := known(api.Rejected) || known(api.Voided)
	funded := (known(api.Settled) || known(api.Recovered) || known(api.Refunded)) && !returned && !cancelled

	var net int64
	if funded {
		net += amountCents
	}
	if known(api.Refunded) {
		net -= amountCents
	}
	switch {
	case known(api.Rejected):
		return outcome{"rejected", net}
	case known(api.Voided):
		return outcome{"voided", net}
	case returned:
		return outcome{"returned", net}
	case known(api.Refunded):
		return outcome{"refunded", net}
	case funded:
		return outcome{"settled", net}
	case known(api.Submitted), known(api.VoidFailed):
		return outcome{"submitted", net}
	case known(api.Held):
		return outcome{"held", net}
	}
	return outcome{"pending", net}
}
