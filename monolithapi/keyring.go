package monolithapi

import (
	"crypto/hmac"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Tolerance is how far a signed time may be from the receiver's clock.
const Tolerance = 5 * time.Minute

// Keyring signs and verifies by the Standard Webhooks scheme. It holds several
// secrets so that one can be replaced with no refused request.
type Keyring []*webhooks.Webhook

// ParseKeyring reads a comma-separated list of whsec_ secrets.
func ParseKeyring(secrets string) (Keyring, error) {
	var ring Keyring
	for i, secret := range strings.Split(secrets, ",") {
		key, err := webhooks.NewWebhook(strings.TrimSpace(secret))
		if err != nil {
			return nil, fmt.Errorf("secret %d of the list is empty, or is not whsec_ followed by base64", i+1)
		}
		ring = append(ring, key)
	}
	return ring, nil
}

// Sign sets the three webhook headers, with a signature for every secret.
func (k Keyring) Sign(header http.Header, id string, body []byte, now time.Time) {
	header.Set(webhooks.HeaderWebhookID, id)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, strings.Join(k.signatures(id, body, now), " "))
}

// Verify accepts a fresh request that any one of the secrets signed.
func (k Keyring) Verify(header http.Header, body []byte, now time.Time) error {
	id := header.Get(webhooks.HeaderWebhookID)
	seconds, err := strconv.ParseInt(header.Get(webhooks.HeaderWebhookTimestamp), 10, 64)
	if id == "" || err != nil {
		return errors.New("the webhook-id or webhook-timestamp header is missing or malformed")
	}
	signedAt := time.Unix(seconds, 0)
	if now.Sub(signedAt).Abs() > Tolerance {
		return errors.New("webhook-timestamp is more than five minutes off")
	}
	// The library splits on spaces alone, but a proxy joins repeated headers
	// with commas, so split on the version prefix.
	offered := strings.Split(strings.Join(header.Values(webhooks.HeaderWebhookSignature), " "), "v1,")[1:]
	for _, want := range k.signatures(id, body, signedAt) {
		for _, got := range offered {
			if end := strings.IndexAny(got, " ,"); end >= 0 {
				got = got[:end]
			}
			if hmac.Equal([]byte("v1,"+got), []byte(want)) {
				return nil
			}
		}
	}
	return errors.New("no signature in webhook-signature matches")
}

func (k Keyring) signatures(id string, body []byte, at time.Time) []string {
	all := make([]string, len(k))
	for i, key := range k {
		all[i], _ = key.Sign(id, at, body) // writing to a hash cannot fail
	}
	return all
}
