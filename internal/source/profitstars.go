package source

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/inbox"
	"github.com/achrelay/achrelay/internal/store"
	"github.com/achrelay/achrelay/monolithapi"
)

const profitStarsName = "profitstars"

// profitStars sends status ids that the vendor does not publish, so its
// webhooks are only hints to look a payment up.
var profitStars = Source{Name: profitStarsName, ParseSecrets: parseKeys[hmacKeys], read: readProfitStars}

// hmacKeys verify X-JHA-Signature. It signs no time, so a replay is stopped by
// the inbox alone, and is harmless: it is the same hint.
type hmacKeys [][]byte

// Verify takes either hash that a subscription can have. The vendor shows
// base64 but does not promise it, so hex passes too.
func (keys hmacKeys) Verify(header http.Header, body []byte, _ time.Time) error {
	offered := strings.Fields(strings.ReplaceAll(strings.Join(header.Values("X-JHA-Signature"), " "), ",", " "))
	for _, algorithm := range []func() hash.Hash{sha256.New, sha512.New} {
		for _, key := range keys {
			mac := hmac.New(algorithm, key)
			mac.Write(body)
			sum := mac.Sum(nil)
			asBase64, asHex := base64.StdEncoding.AppendEncode(nil, sum), hex.AppendEncode(nil, sum)
			for _, got := range offered {
				if hmac.Equal([]byte(got), asBase64) || hmac.Equal([]byte(strings.ToLower(got)), asHex) {
					return nil
				}
			}
		}
	}
	return errors.New("X-JHA-Signature is missing or does not match")
}

func readProfitStars(in *inbox.Inbox, body []byte) (*store.Item, error) {
	var message struct {
		IsTest          bool
		Number          *string
		TransactionID   json.RawMessage
		EntityID        int64
		Location        json.RawMessage
		NoticeOfChanges []json.RawMessage
	}
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &message) != nil {
		return nil, errors.New("the body is not the JSON of a transaction event")
	}
	switch {
	case message.IsTest:
		return nil, nil
	case message.Number == nil && message.TransactionID == nil:
		return nil, errors.New("the message names no transaction")
	case message.Number == nil || !monolithapi.IsUUID(strings.TrimSpace(*message.Number)):
		return nil, nil // made by hand or by another system
	}
	hint := store.Hint{Merchant: fmt.Sprint(message.EntityID), Notice: len(message.NoticeOfChanges) > 0}
	var location struct{ ID int64 } // the shape is a guess, and the entity will do without it
	if json.Unmarshal(message.Location, &location) == nil && location.ID > 0 {
		hint.Merchant += fmt.Sprint("/", location.ID)
	}
	return in.Hint(profitStarsName, strings.ToLower(strings.TrimSpace(*message.Number)), body, hint), nil
}
