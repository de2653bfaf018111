// Package source knows each sender of webhooks: how it signs, and what its
// bodies mean.
package source

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/store"
)

// Verifier checks a webhook's signature.
type Verifier interface {
	Verify(header http.Header, body []byte, now time.Time) error
}

// Source is one sender.
type Source struct {
	Name string
	// ParseSecrets reads the comma-separated list in the source's setting.
	ParseSecrets func(secrets string) (Verifier, error)

	read func(in *inbox.Inbox, body []byte) (*store.Item, error)
}

// All lists the sources.
func All() []Source { return []Source{standard, profitStars, stripe} }

// Setting names the variable that turns the source on.
func (s Source) Setting() string { return "ACHRELAY_" + strings.ToUpper(s.Name) + "_WEBHOOK_SECRET" }

// Read turns a verified body into an item for the inbox, which is a parked one
// if the body cannot be read. It returns nil for a message of no interest.
func (s Source) Read(in *inbox.Inbox, body []byte) *store.Item {
	it, err := s.read(in, body)
	if err != nil {
		return in.Unreadable(s.Name, body, err)
	}
	return it
}

// parseKeys reads secrets that are used as they are written.
func parseKeys[Keys interface {
	~[][]byte
	Verifier
}](secrets string) (Verifier, error) {
	var keys Keys
	for i, secret := range strings.Split(secrets, ",") {
		if secret = strings.TrimSpace(secret); secret == "" {
			return nil, fmt.Errorf("secret %d of the list is empty", i+1)
		}
		keys = append(keys, []byte(secret))
	}
	return keys, nil
}
