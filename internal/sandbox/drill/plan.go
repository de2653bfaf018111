package drill

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/google/uuid"

	"github.com/achrelay/achrelay/internal/simulator/profitstars"
)

// script is what happens to a payment, besides its fate at the bank.
type script int

const (
	pay            script = iota
	voidAtOnce            // the void is on its payment's heels
	voidLater             // it may be in time or not
	voidFirst             // the void overtakes its payment
	refund                // asked for at any time, funded or not
	payBack               // a retainer, part of which is paid back by a credit
	push                  // a provider's own payment
	commandTwin           // a second command has the same identity and another amount
	pushUnknown           // a provider's payment for nobody, which the monolith refuses
	pushTwin              // a provider repeats a payment with another amount
	pushUnreadable        // well signed, and nonsense
)

// A role is one kind of payment, and how many in a thousand play it.
type role struct {
	share   int
	script  script
	account string
}

// everyday is a settlement morning with more than its share of returns.
var everyday = []role{
	{850, pay, "acct-ok"},
	{50, pay, "acct-R01"}, {40, pay, "acct-R10-late"}, {20, pay, "acct-declined"}, {10, pay, "acct-noc"},
	{15, voidAtOnce, "acct-slow"}, {15, refund, "acct-ok"},
}

// everything is every path that a payment can take.
var everything = []role{
	{440, pay, "acct-ok"},
	{30, pay, "acct-R01"}, {10, pay, "acct-R77"}, {30, pay, "acct-R10-late"},
	{15, pay, "acct-R01-recovered"}, {15, pay, "acct-R01-twice"}, {20, pay, "acct-noc"},
	{20, pay, "acct-declined"}, {10, pay, "acct-held"}, {10, pay, "acct-held-approved"}, {10, pay, "acct-velocity"},
	{30, voidAtOnce, "acct-ok"}, {20, voidAtOnce, "acct-slow"}, {10, voidAtOnce, "acct-declined"},
	{30, voidLater, "acct-ok"}, {20, voidLater, "acct-slow"}, {10, voidLater, "acct-held"}, {20, voidFirst, "acct-ok"},
	{50, refund, "acct-ok"}, {15, refund, "acct-R10-late"}, {10, refund, "acct-R01"}, {5, refund, "acct-declined"},
	{20, payBack, "acct-ok"},
	{130, push, ""},
	{5, commandTwin, "acct-ok"}, {5, pushUnknown, ""}, {5, pushTwin, ""}, {5, pushUnreadable, ""},
}

var pushesOnly = []role{{1000, push, ""}}

// payment is one payment's whole plan, fixed by the seed before anything runs.
type payment struct {
	role
	id, creditID string
	firm         int
	cents        int64
	// wait is the time before its void or refund.
	wait time.Duration
	// repeated says that its commands are published again, past SQS's own check.
	repeated bool
}

func plan(seed uint64, count, firms int, roles []role) []payment {
	var key [32]byte
	copy(key[:], fmt.Sprint(seed))
	source := rand.NewChaCha8(key)
	random := rand.New(source)
	newID := func() string { return uuid.Must(uuid.NewRandomFromReader(source)).String() }

	var deck []role
	for _, r := range roles {
		for range r.share {
			deck = append(deck, r)
		}
	}
	payments := make([]payment, count)
	for i := range payments {
		payments[i] = payment{
			role: deck[i*len(deck)/count], id: newID(), creditID: newID(), firm: random.IntN(firms),
			cents: 200 + random.Int64N(500_000), wait: time.Duration(random.Int64N(int64(3 * day))), repeated: random.IntN(10) == 0,
		}
	}
	random.Shuffle(count, func(i, j int) { payments[i], payments[j] = payments[j], payments[i] })
	return payments
}

// rowCap is small enough that a busy merchant's report meets it.
const rowCap = 300

// vendor answers the vendor's open questions by the seed. Its own check for
// duplicates always forgets quickly, so that it cannot cover for the relay.
func vendor(seed uint64) profitstars.Switches {
	random := rand.New(rand.NewPCG(seed, 0))
	flip := func() bool { return random.IntN(2) == 0 }
	s := profitstars.Switches{
		RequireSOAPAction: true, DupTTL: 2 * time.Second, RowCap: rowCap,
		DupPerLocation: flip(), DupRace: flip(), DeclinedTwin: flip(), DeclineFreesNumber: flip(),
		NotFoundFault: flip(), VelocityDeclines: flip(), StateErrorCode: flip(),
		RefundOnlySettled: flip(), SecondRefundPays: flip(), RefundKeepsNumber: flip(),
		RowStatusAtEvent: flip(), EnumNames: flip(), HookSHA512: flip(), HookPUT: flip(),
		LookupLag: time.Duration(random.IntN(3)) * day / 2, EventLag: time.Duration(random.IntN(3)) * day / 2,
		Fail: profitstars.FailAfterCommit, FailRate: 0.02,
		HookDrop: 0.2, HookRepeat: 0.2, HookReorder: 0.2, HookTest: 0.02,
	}
	if flip() {
		s.TZ = time.UTC
	}
	return s
}
