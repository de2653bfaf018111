package ops

import (
	"slices"

	"github.com/achrelay/achrelay/internal/store"
)

// Advice explains a cause to whoever is on call. docs/operating.md says more.
type Advice struct {
	Cause store.Cause `json:"cause"`
	// Fault is the party to look at: processor, monolith, sender or relay.
	Fault    string `json:"fault"`
	Title    string `json:"title"`
	NextStep string `json:"next_step"`
}

// advice keeps each party's causes together, with those that hold money first.
var advice = []Advice{
	{store.InDoubt, "processor", "Outcome in doubt",
		"Ask the vendor whether the call arrived, and resolve each one with the answer. A retry looks it up again."},
	{store.LiveAfterFinal, "processor", "Live after it was voided or rejected",
		"Money may move that the monolith does not expect. Void or refund it at the vendor, then retry."},
	{store.ProcessorUnclear, "processor", "The processor's answer needs a person",
		"Put the payment right in the vendor's portal, then retry."},
	{store.ProcessorFailed, "processor", "The processor keeps failing",
		"Give the vendor the payment's id and the error. Retry once it is mended."},
	{store.MonolithRefused, "monolith", "The monolith refused it",
		"Mend what the monolith's answer names, then retry. Discard only a fact that you have booked by hand."},
	{store.MonolithFailed, "monolith", "The monolith keeps failing",
		"Find the exception in the monolith's log by the payment's id. Deploy the mend, then retry."},
	{store.MonolithNotYet, "monolith", "The monolith is still not ready",
		"It has answered “not yet” for a day. Restore the payment's record there, then retry."},
	{store.Conflict, "sender", "Two versions disagree",
		"The first version stands. Check it against the processor's books, correct any difference with a new payment, then discard."},
	{store.Unreadable, "sender", "The message is unreadable",
		"Have the sender mend it and send it again, then discard. Retry only if a newer relay can read it."},
	{store.DeadLetter, "relay", "It kept crashing the workers",
		"Find the crash in the workers' logs. Retry once they stay up."},
}

// AdviceFor returns [ErrNotFound] for a cause that does not exist.
func AdviceFor(cause store.Cause) (Advice, error) {
	i := slices.IndexFunc(advice, func(a Advice) bool { return a.Cause == cause })
	if i < 0 {
		return Advice{}, notFound("%q is not a cause: they are %v", cause, store.Causes())
	}
	return advice[i], nil
}
