// Package roster checks what operators say of merchants, one at a time or as a
// list from a spreadsheet. It makes no call.
package roster

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
	"github.com/achrelay/achrelay/internal/processor/stripe"
	"github.com/achrelay/achrelay/internal/resources"
)

// Entry sets a merchant up. A field left at zero keeps what the merchant has.
type Entry struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Trust *bool  `json:"trust,omitempty"`
	// Secret is a name or an ARN, or [Shared].
	Secret        string    `json:"secret,omitempty"`
	ReconcileFrom time.Time `json:"reconcile_from,omitzero"`
}

// Shared in place of a secret takes a merchant back to the stage's credentials.
const Shared = "shared"

// Rules are what a stage accepts.
type Rules struct {
	Stage  string
	Stripe bool
	Now    time.Time
}

// RulesOf reads a stage's settings.
func RulesOf(h *host.Host) Rules {
	return Rules{Stage: h.Stage, Stripe: h.Env["ACHRELAY_PROCESSOR"] == "stripe", Now: h.Now()}
}

// SecretPrefix starts the name of every secret that the stage's roles may read
// for a merchant.
func (r Rules) SecretPrefix() string { return resources.MerchantSecrets(r.Stage) }

// LookBack is the earliest time that the processor's reports reach.
func (r Rules) LookBack() time.Time {
	if r.Stripe {
		return new(stripe.Client).LookBack(r.Now)
	}
	return new(profitstars.Client).LookBack(r.Now)
}

// Check returns every fault of an entry.
func (r Rules) Check(e Entry) error {
	return errors.Join(r.CheckID(e.ID), checkName(e.Name), r.checkSecret(e.Secret), r.checkDay(e.ReconcileFrom))
}

var stripeMerchant = regexp.MustCompile(`^(self|acct_\w{1,64})$`)

// CheckID refuses what cannot be a merchant of the stage's processor.
func (r Rules) CheckID(id string) error {
	switch {
	case r.Stripe && !stripeMerchant.MatchString(id):
		return fmt.Errorf("merchant %.60q: must be self, or a connected account such as acct_1", id)
	case !r.Stripe && !profitstars.IsMerchant(id):
		return fmt.Errorf("merchant %.60q: must be entity/location, two whole numbers such as 700/701", id)
	}
	return nil
}

const maxName = 120

func checkName(name string) error {
	switch {
	case strings.ContainsRune(name, utf8.RuneError):
		return fmt.Errorf("name %.60q: is not UTF-8, so save the list as CSV UTF-8", name)
	case utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("name %.60q: must be one line of at most %d characters", name, maxName)
	}
	return nil
}

var (
	secretARN  = regexp.MustCompile(`^arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\d{12}:secret:`)
	secretName = regexp.MustCompile(`^[\w/+=.@-]{1,400}$`)
)

// checkSecret never quotes the value, which by mistake may be the key itself.
func (r Rules) checkSecret(secret string) error {
	name := secretARN.ReplaceAllString(secret, "")
	rest, prefixed := strings.CutPrefix(name, r.SecretPrefix())
	switch {
	case secret == "" || secret == Shared:
	case r.Stripe:
		return errors.New("secret: a Stripe merchant has no credentials of its own, since the platform's key serves every connected account")
	case !prefixed || !secretName.MatchString(rest):
		return fmt.Errorf("secret: must be the name or ARN of a secret under %s, and never the key itself", r.SecretPrefix())
	}
	return nil
}

func (r Rules) checkDay(day time.Time) error {
	if day.After(r.Now) {
		return fmt.Errorf("reconcile from %s: that day has not come yet", day.Format(time.DateOnly))
	}
	return nil
}
