package store

// Cause is why an item is parked.
type Cause string

const (
	Unreadable       Cause = "unreadable"        // a command or signed webhook that breaks the contract
	Conflict         Cause = "conflict"          // a known identity with other contents
	MonolithRefused  Cause = "monolith_refused"  // 422
	MonolithNotYet   Cause = "monolith_not_yet"  // 409, for a day
	MonolithFailed   Cause = "monolith_failed"   // any other reply, ten times over an hour
	InDoubt          Cause = "in_doubt"          // a call whose outcome cannot be looked up
	ProcessorUnclear Cause = "processor_unclear" // an answer that needs a person
	ProcessorFailed  Cause = "processor_failed"  // calls for this payment alone fail for days
	LiveAfterFinal   Cause = "live_after_final"  // live, although told as voided or rejected
	DeadLetter       Cause = "dead_letter"       // its message kept crashing the workers
)

// Causes lists them all.
func Causes() []Cause {
	return []Cause{
		Unreadable, Conflict, MonolithRefused, MonolithNotYet, MonolithFailed,
		InDoubt, ProcessorUnclear, ProcessorFailed, LiveAfterFinal, DeadLetter,
	}
}
