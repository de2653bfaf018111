package source

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/processor/stripe/wire"
	"github.com/achrelay/achrelay/internal/store"
)

// stripe sends the PaymentIntent itself, which proves a fact with no call back.
// A dispute or a refund only names it, and so is a hint.
var stripe = Source{Name: wire.Name, ParseSecrets: parseKeys[stripeKeys], read: readStripe}

const stripeTolerance = 5 * time.Minute

// stripeKeys verify Stripe-Signature. The key is the whole secret, whsec_ and all.
type stripeKeys [][]byte

// Verify takes any v1 signature by any key: either side may be rotating.
func (keys stripeKeys) Verify(header http.Header, body []byte, now time.Time) error {
	var stamp string
	var offered []string
	for part := range strings.SplitSeq(header.Get("Stripe-Signature"), ",") {
		switch scheme, value, _ := strings.Cut(strings.TrimSpace(part), "="); scheme {
		case "t":
			stamp = value
		case "v1":
			offered = append(offered, value)
		}
	}
	signed, err := strconv.ParseInt(stamp, 10, 64)
	switch {
	case err != nil:
		return errors.New("the Stripe-Signature header is missing or has no time")
	case signed < now.Add(-stripeTolerance).Unix() || signed > now.Add(stripeTolerance).Unix():
		return errors.New("the time in Stripe-Signature is more than five minutes off")
	}
	for _, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(stamp + "."))
		mac.Write(body)
		want := hex.AppendEncode(nil, mac.Sum(nil))
		for _, got := range offered {
			if hmac.Equal([]byte(got), want) {
				return nil
			}
		}
	}
	return errors.New("no signature in Stripe-Signature matches")
}

func readStripe(in *inbox.Inbox, body []byte) (*store.Item, error) {
	switch news, err := wire.ReadEvent(body); {
	case err != nil || news.Ref == "":
		return nil, err
	case news.Fact != nil:
		return in.Event(wire.Name, *news.Fact), nil
	default:
		// Not by the body, since pending_webhooks changes between deliveries.
		occasion := []byte(news.Ref + " " + news.EventID)
		return in.Hint(wire.Name, "", occasion, store.Hint{Merchant: news.Merchant, Ref: news.Ref}), nil
	}
}
