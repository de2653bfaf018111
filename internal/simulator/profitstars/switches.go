package profitstars

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // the vendor's zone, on machines with no zone files
)

// FailMode is how a call that moves money goes wrong.
type FailMode int

// The first two answer with a fault or an Error_Timeout, by the seed.
const (
	FailBeforeCommit FailMode = iota // do nothing, and report an error
	FailAfterCommit                  // commit, and report an error
	FailHang                         // commit, and never answer
	FailDrop                         // commit, and drop the connection
)

// Switches choose among the behaviours that the vendor's documents leave open.
// The zero value is the likeliest. Each comment gives the field's text form,
// with the default first. Durations are by the simulator's clock.
type Switches struct {
	RequireSOAPAction bool // soap_action=optional/required

	DupPerLocation     bool          // dup_scope=entity/location
	DupTTL             time.Duration // dup_ttl=forever/<duration>
	DupRace            bool          // dup_race=off/on: a number is free until its call is answered
	DeclinedTwin       bool          // dup_row=none/declined_twin
	DeclineFreesNumber bool          // decline_burns_number=on/off

	NotFoundFault bool          // not_found=empty/fault
	LookupLag     time.Duration // lookup_lag: lookups show the state of this long ago

	VelocityDeclines bool // velocity=suspend/decline

	Fail     FailMode // fail=before_commit/after_commit/hang/drop
	FailNext int      // fail_next: this many writing calls fail, counting down
	FailRate float64  // fail_rate: and this share of the rest

	StateErrorCode    bool // state_error=fault/code
	RefundOnlySettled bool // refund_from=processed/settled
	SecondRefundPays  bool // second_refund=reject/pay
	RefundKeepsNumber bool // refund_number=none/original: its TransactionNumber and Field1

	FilterByCreated bool           // date_filter=event/created
	TZ              *time.Location // tz=America/Chicago: the zone of bare times
	RowCap          int            // row_cap: later rows are cut without a word
	EventLag        time.Duration  // event_lag: before an event reaches the report
	LookbackDays    int            // max_lookback=3: banking days; older rows are cut without a word
	MaxLookback     time.Duration  // max_lookback=<duration>: in place of banking days

	RowStatusAtEvent bool // row_status=current/at_event
	EnumNames        bool // names=display/enum

	TokenOnly    bool          // auth=key/token: key takes both, token ends store keys
	TokenTTL     time.Duration // token_ttl=1h
	LockoutAfter int           // lockout_after: refusals in a row that lock an entity out

	HookSHA512  bool    // hook_alg=sha256/sha512
	HookPUT     bool    // hook_method=post/put
	HookDrop    float64 // hook_drop: a share from 0 to 1, like the next three
	HookRepeat  float64 // hook_repeat
	HookReorder float64 // hook_reorder
	HookTest    float64 // hook_test: webhooks that come with a test message
}

var chicago, _ = time.LoadLocation("America/Chicago") // embedded, so it cannot fail

func (w Switches) zone() *time.Location { return cmp.Or(w.TZ, chicago) }

// ParseSwitches reads text such as "dup_ttl=2s,not_found=fault".
func ParseSwitches(text string) (Switches, error) {
	var w Switches
	setters := w.setters()
	failNamed := false
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		if name == "" && value == "" {
			continue
		}
		set, known := setters[name]
		if !known {
			return Switches{}, fmt.Errorf("unknown switch %q", name)
		}
		if err := set(value); err != nil {
			return Switches{}, fmt.Errorf("switch %s=%q: %w", name, value, err)
		}
		failNamed = failNamed || name == "fail"
	}
	if failNamed && w.FailNext == 0 && w.FailRate == 0 {
		return Switches{}, errors.New("switch fail needs fail_next or fail_rate to say which calls fail")
	}
	return w, nil
}

type setter func(value string) error

func (w *Switches) setters() map[string]setter {
	return map[string]setter{
		"soap_action":          either(&w.RequireSOAPAction, "optional", "required"),
		"dup_scope":            either(&w.DupPerLocation, "entity", "location"),
		"dup_ttl":              w.setDupTTL,
		"dup_race":             either(&w.DupRace, "off", "on"),
		"dup_row":              either(&w.DeclinedTwin, "none", "declined_twin"),
		"decline_burns_number": either(&w.DeclineFreesNumber, "on", "off"),
		"not_found":            either(&w.NotFoundFault, "empty", "fault"),
		"lookup_lag":           duration(&w.LookupLag),
		"velocity":             either(&w.VelocityDeclines, "suspend", "decline"),
		"fail":                 oneOf(func(i int) { w.Fail = FailMode(i) }, "before_commit", "after_commit", "hang", "drop"),
		"fail_next":            count(&w.FailNext),
		"fail_rate":            share(&w.FailRate),
		"state_error":          either(&w.StateErrorCode, "fault", "code"),
		"refund_from":          either(&w.RefundOnlySettled, "processed", "settled"),
		"second_refund":        either(&w.SecondRefundPays, "reject", "pay"),
		"refund_number":        either(&w.RefundKeepsNumber, "none", "original"),
		"date_filter":          either(&w.FilterByCreated, "event", "created"),
		"tz":                   func(v string) (err error) { w.TZ, err = time.LoadLocation(v); return err },
		"row_cap":              count(&w.RowCap),
		"event_lag":            duration(&w.EventLag),
		"max_lookback":         w.setLookback,
		"row_status":           either(&w.RowStatusAtEvent, "current", "at_event"),
		"names":                either(&w.EnumNames, "display", "enum"),
		"auth":                 either(&w.TokenOnly, "key", "token"),
		"token_ttl":            duration(&w.TokenTTL),
		"lockout_after":        count(&w.LockoutAfter),
		"hook_alg":             either(&w.HookSHA512, "sha256", "sha512"),
		"hook_method":          either(&w.HookPUT, "post", "put"),
		"hook_drop":            share(&w.HookDrop),
		"hook_repeat":          share(&w.HookRepeat),
		"hook_reorder":         share(&w.HookReorder),
		"hook_test":            share(&w.HookTest),
	}
}

func (w *Switches) setDupTTL(value string) error {
	if value == "forever" {
		value = "0"
	}
	return duration(&w.DupTTL)(value)
}

func (w *Switches) setLookback(value string) error {
	if count(&w.LookbackDays)(value) == nil && w.LookbackDays <= maxLookbackDays || duration(&w.MaxLookback)(value) == nil {
		return nil
	}
	return fmt.Errorf("want at most %d banking days, or a duration", maxLookbackDays)
}

func oneOf(choose func(int), values ...string) setter {
	return func(value string) error {
		i := slices.Index(values, strings.ToLower(value))
		if i < 0 {
			return fmt.Errorf("want one of %s", strings.Join(values, ", "))
		}
		choose(i)
		return nil
	}
}

func either(field *bool, no, yes string) setter {
	return oneOf(func(i int) { *field = i == 1 }, no, yes)
}

func duration(field *time.Duration) setter {
	return func(value string) (err error) {
		if *field, err = time.ParseDuration(value); err != nil || *field < 0 {
			return errors.New("want a duration such as 2s")
		}
		return nil
	}
}

func count(field *int) setter {
	return func(value string) (err error) {
		if *field, err = strconv.Atoi(value); err != nil || *field < 0 {
			return errors.New("want a whole number")
		}
		return nil
	}
}

func share(field *float64) setter {
	return func(value string) (err error) {
		if *field, err = strconv.ParseFloat(value, 64); err == nil && *field >= 0 && *field <= 1 {
			return nil
		}
		return errors.New("want a share from 0 to 1")
	}
}
