package store

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/monolithapi"
)

// Key names one item of one payment.
type Key struct {
	Payment string `json:"payment_id"`
	Name    string `json:"item"`
}

// EventKey is where a fact is kept.
func EventKey(e monolithapi.Event) Key {
	return Key{e.PaymentID, "event#" + strings.TrimPrefix(e.ID(), e.PaymentID+":")}
}

// FactKey is where a payment's first fact of a type is kept.
func FactKey(payment string, t monolithapi.EventType) Key {
	return EventKey(monolithapi.Event{PaymentID: payment, Type: t})
}

// CommandKey is where a command is journalled. A debit and a credit share one
// item, since the processor takes one payment under a UUID.
func CommandKey(payment string, a monolithapi.Action) Key {
	if a.StartsPayment() {
		return Key{payment, "command#payment"}
	}
	return Key{payment, "command#" + string(a)}
}

// ContentKey names an item by its content, so that copies share one item.
// Content that names no payment gets a partition of its own.
func ContentKey(payment, kind string, content []byte) Key {
	sum := sha256.Sum256(content)
	hash := hex.EncodeToString(sum[:16])
	if payment == "" {
		payment = kind + "-" + hash
	}
	return Key{payment, kind + "#" + hash}
}

// BodyKey is where a message that is parked as it came is kept: in its
// payment's story, if it names one by a UUID.
func BodyKey(payment string, cause Cause, body []byte) Key {
	if !monolithapi.IsUUID(payment) {
		payment = ""
	}
	return ContentKey(payment, string(cause), body)
}

// State is where an item stands.
type State string

const (
	Pending   State = "pending"   // queued, or waiting for its due time
	Done      State = "done"      // finished
	Parked    State = "parked"    // waits for a person
	Discarded State = "discarded" // closed by a person
)

// Item is one piece of work and its record. It holds a Command, an Event, a
// Hint, or the Raw body of a message that could not be taken as any of them.
type Item struct {
	Key   `json:"-"`
	Queue resources.Queue `json:"queue"`
	// Source is who told the relay: a webhook source, "report", "lookup"…
	Source  string    `json:"source,omitempty"`
	Created time.Time `json:"created"`
	// Trace is the W3C traceparent of the work that made the item.
	Trace string `json:"trace,omitempty"`

	Command *monolithapi.Command `json:"command,omitempty"`
	Event   *monolithapi.Event   `json:"event,omitempty"`
	Hint    *Hint                `json:"hint,omitempty"`
	Raw     []byte               `json:"raw,omitempty"`
	// Reply is what the webhook's sender was told, and every duplicate will be.
	Reply string `json:"reply,omitempty"`

	State   State   `json:"state"`
	Journal Journal `json:"journal,omitzero"`
	// Retries counts the times that the item was put off.
	Retries int              `json:"retries,omitempty"`
	Strikes map[Cause]Strike `json:"strikes,omitempty"`
	// Cause and Detail say why the item was last parked.
	Cause    Cause     `json:"cause,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	ParkedAt time.Time `json:"parked_at,omitzero"`
	// Abandon asks the submission worker to end the command in a true event
	// without moving money.
	Abandon bool    `json:"abandon,omitempty"`
	History []Entry `json:"history,omitempty"`
	// Saves counts the item's writes.
	Saves int `json:"saves,omitempty"`

	// The rest are attributes of their own, which change with no new revision:
	// neither a duplicate nor the sweeper should fail a worker's write.

	// Due is when the sweeper sends a pending item again.
	Due time.Time `json:"-"`
	// Swept is set once the sweeper has confirmed a send.
	Swept bool `json:"-"`
	// Copies counts the duplicates, of which the last came at LastCopy.
	Copies   int       `json:"-"`
	LastCopy time.Time `json:"-"`

	revision string
}

// Hint is a reason to look a payment up.
type Hint struct {
	// Merchant is as much of it as the hint's source knew.
	Merchant string `json:"merchant,omitempty"`
	// Ref is the processor's reference, where the source gave one. A hint that
	// has nothing else names no payment until a lookup has said whose it is.
	Ref string `json:"ref,omitempty"`
	// Notice says that a notice of change waits in the merchant's report.
	Notice bool `json:"notice,omitempty"`
	// Unreported says that no report will show what the lookup finds.
	Unreported bool `json:"unreported,omitempty"`
	// Watch keeps looking until the payment has an outcome.
	Watch bool `json:"watch,omitempty"`
	// Awaits is the return or recovery that a lookup has shown since ReportAsked,
	// and that only a report explains.
	Awaits      monolithapi.EventType `json:"awaits,omitempty"`
	ReportAsked time.Time             `json:"report_asked,omitzero"`
}

// Journal is the record of a command's calls to the processor.
type Journal struct {
	// Calls counts those that may have reached it.
	Calls int `json:"calls,omitempty"`
	// SendBy is set while a call is in doubt. It cannot have left any later.
	SendBy time.Time `json:"send_by,omitzero"`
	// Refusal is what the processor said to the call in doubt: that it refused
	// a void or a refund, or that it broke down while taking a payment.
	Refusal string `json:"refusal,omitempty"`
	// Blocked is set on a payment by its void. No further call is claimed.
	Blocked bool `json:"blocked,omitempty"`
	// Outcome is written before it is told, and never changes.
	Outcome []monolithapi.Event `json:"outcome,omitempty"`
}

// InDoubt reports whether a call may have taken effect unseen.
func (j Journal) InDoubt() bool { return !j.SendBy.IsZero() }

// Strike measures how long one kind of trouble has lasted.
type Strike struct {
	Count int           `json:"count"`
	For   time.Duration `json:"for"`
	Last  time.Time     `json:"last"`
}

// Entry is one line of an item's history.
type Entry struct {
	At     time.Time `json:"at"`
	What   string    `json:"what"`
	Detail string    `json:"detail,omitempty"`
	// By is the operator, where one acted.
	By string `json:"by,omitempty"`
}

const maxHistory = 24

// Note adds to the history. A long one loses its oldest retries, and keeps its
// start and what operators did for as long as it can.
func (it *Item) Note(e Entry) {
	const keptStart = 4
	e.At, e.Detail = e.At.UTC(), redact.Text(e.Detail)
	if len(it.History) >= maxHistory {
		drop := keptStart + max(0, slices.IndexFunc(it.History[keptStart:], func(e Entry) bool { return e.By == "" }))
		it.History = slices.Delete(it.History, drop, drop+1)
	}
	it.History = append(it.History, e)
}

// Park hands the item to a person.
func (it *Item) Park(now time.Time, cause Cause, detail string) {
	it.State, it.Cause, it.Detail, it.ParkedAt = Parked, cause, redact.Text(detail), now.UTC()
	it.Note(Entry{At: now, What: "parked", Detail: detail})
}

// ParkBody parks a new item with the message that it stands for. Only a
// command can be over the limit, and its start is enough to find its sender.
func (it *Item) ParkBody(cause Cause, body []byte, detail string) {
	it.Raw = body[:min(len(body), monolithapi.MaxMessageBytes+1)]
	it.Park(it.Created, cause, detail)
}

// Reopen makes a parked item pending, with a clean slate but for its journal:
// a retry never clears a doubt.
func (it *Item) Reopen(now time.Time) {
	it.State, it.Due, it.Retries, it.Strikes = Pending, now, 0, nil
}
