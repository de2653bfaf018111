package profitstars

import (
	"errors"
	"regexp"
	"strings"
)

// fault is a SOAP fault. The vendor gives faults no codes, so only their words
// tell them apart.
type fault struct {
	kind faultKind
	text string
}

func (f *fault) Error() string { return "fault: " + f.text }

type faultKind int

const (
	faultOther      faultKind = iota // the outcome is unknown
	faultMalformed                   // refused before the vendor's code ran
	faultDenied                      // bad credentials, or an unknown merchant
	faultNotFound                    // no such transaction
	faultTooFarBack                  // a report's dates are out of reach
	faultState                       // the transaction cannot be voided or refunded now
	faultArgument                    // some other bad argument
)

const notFound = `(not found|not be found|does not exist)`

// faultWords are tried in order. They are narrow, since each promises that the
// call had no effect: the vendor's own "login failed" or "server was not found"
// can follow a commit.
var faultWords = []struct {
	kind  faultKind
	words *regexp.Regexp
}{
	{faultMalformed, regexp.MustCompile(`server was unable to read request`)},
	{faultOther, regexp.MustCompile(`sqlexception|certificate`)},
	{faultNotFound, regexp.MustCompile(`\b(transaction|record|reference ?number)\b[^.]{0,60}` + notFound +
		`|\bno (such |matching )?(transaction|record)s?\b|transaction_?not_?found|(^|: |> )not found\.?$`)},
	{faultDenied, regexp.MustCompile(`authenticationexception|securitytoken\w*exception|not authori[sz]ed|(authentication|authorization) failed` +
		`|\b(invalid|unknown|bad|expired|missing) (security |access )?(credentials?|token|(store|entity|location|merchant) ?(id|key)?)\b` +
		`|\b(credentials?|token|(store|entity|location|merchant) ?(id|key)?)( \d+)? (is |are |was |has |could )?(invalid|not valid|expired|disabled|` + notFound + `)`)},
	{faultState, regexp.MustCompile(`cannot be (voided|refunded)|already (been )?(voided|refunded)|invalid_? ?state`)},
	{faultTooFarBack, regexp.MustCompile(`(business|banking) days|too (far|old)|look.?back|date range|begin(trans)? ?date`)},
	{faultArgument, regexp.MustCompile(`system\.argument\w*exception`)},
}

// classify reads only the first line: a stack trace follows it.
func classify(text string) faultKind {
	text = strings.ToLower(firstLine(text))
	for _, f := range faultWords {
		if f.words.MatchString(text) {
			return f.kind
		}
	}
	return faultOther
}

func isFault(err error) bool {
	var f *fault
	return errors.As(err, &f)
}

func kindOf(err error) faultKind {
	if f, ok := errors.AsType[*fault](err); ok {
		return f.kind
	}
	return faultOther
}
