package simulator

import (
	"regexp"
	"strconv"
	"time"
)

// Fate is what will become of a payment. The zero value settles.
type Fate struct {
	Declined     bool // refused at once
	Held         bool // waits for approval
	SelfApproves bool // the hold lifts after a banking day
	Velocity     bool // trips the merchant's velocity limit
	Slow         bool // stays voidable for [SlowFor]
	Notice       bool // draws the notice of change [NoticeCode]

	ReturnCode    string        // the bank returns it with this code
	Late          bool          // after settling, not before
	LateBy        time.Duration // this long after; zero means two banking days
	Recovered     bool          // it is then collected
	ReturnedAgain bool          // and then returned once more
}

const (
	// SlowFor is how long a slow payment stays voidable, by the clock.
	SlowFor = time.Hour
	// NoticeCode is the notice of change that acct-noc draws.
	NoticeCode = "C01"
)

var (
	namedFates = map[string]Fate{
		"acct-declined":      {Declined: true},
		"acct-held":          {Held: true},
		"acct-held-approved": {Held: true, SelfApproves: true},
		"acct-velocity":      {Velocity: true},
		"acct-slow":          {Slow: true},
		"acct-noc":           {Notice: true},
	}
	returnedAccount = regexp.MustCompile(`^acct-(R\d\d)(-late(\d{1,4})?)?(-recovered|-twice)?$`)
)

// FateOf reads a payment's fate from the name of its account. Any return code
// can stand for R01 or R10, and any other name settles.
//
//	acct-R01            returned before settling
//	acct-R10-late       returned after settling
//	acct-R10-late45     returned 45 days of 24 hours after settling
//	acct-R01-recovered  returned, then collected
//	acct-R01-twice      returned, collected, returned again
//	acct-declined       refused
//	acct-held           waits until it is approved, declined or voided
//	acct-held-approved  approves itself after a banking day
//	acct-velocity       trips the velocity limit
//	acct-noc            draws a notice of change, and settles
//	acct-slow           stays voidable for an hour, then settles
func FateOf(account string) Fate {
	match := returnedAccount.FindStringSubmatch(account)
	if match == nil {
		return namedFates[account]
	}
	days, _ := strconv.Atoi(match[3]) // digits, or empty for zero
	return Fate{
		ReturnCode:    match[1],
		Late:          match[2] != "",
		LateBy:        time.Duration(days) * 24 * time.Hour,
		Recovered:     match[4] != "",
		ReturnedAgain: match[4] == "-twice",
	}
}
