package adapters

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/smithy-go"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/processor"
	"github.com/achrelay/achrelay/internal/processor/profitstars"
	"github.com/achrelay/achrelay/internal/store"
)

// keyring gives each merchant its own credentials, or if its row names none the
// stage's. AWS's secret cache will not do: it serves a deleted secret for ever.
type keyring struct {
	shared  host.Secret[profitstars.Credentials]
	store   *store.Store
	secrets *secretsmanager.Client
	now     func() time.Time
	slots   sync.Map // of *keySlot, by merchant
}

type keySlot struct {
	// reading is a lock that a caller can give up on at its deadline.
	reading chan struct{}
	key     *key
}

// key is what was last read for a merchant. With no secret it shares the stage's.
type key struct {
	secret  string
	own     profitstars.Credentials
	renewAt time.Time
}

func newKeyring(h *host.Host, shared host.Secret[profitstars.Credentials]) *keyring {
	return &keyring{shared: shared, store: store.New(h), secrets: secretsmanager.NewFromConfig(h.AWS), now: h.Now}
}

func (k *keyring) credentials(ctx context.Context, merchant string) (profitstars.Credentials, error) {
	current, err := k.current(ctx, merchant)
	if err != nil || current.secret != "" {
		return current.own, err
	}
	return k.shared(ctx)
}

// forget has a refused merchant's next try see a mended secret at once.
func (k *keyring) forget(merchant string) { k.slots.Delete(merchant) }

func (k *keyring) current(ctx context.Context, merchant string) (key, error) {
	stored, _ := k.slots.LoadOrStore(merchant, &keySlot{reading: make(chan struct{}, 1)})
	slot := stored.(*keySlot)
	select {
	case slot.reading <- struct{}{}:
		defer func() { <-slot.reading }()
	case <-ctx.Done():
		return key{}, ctx.Err()
	}
	last := slot.key
	if last != nil && k.now().Before(last.renewAt) {
		return *last, nil
	}
	fresh, err := k.read(ctx, merchant)
	if err != nil {
		// Only what the same secret held can stand in while Secrets Manager is down.
		if last == nil || fresh.secret == "" || fresh.secret != last.secret || errors.Is(err, processor.ErrDenied) {
			slot.key = nil
			return key{}, err
		}
		fresh = *last
	}
	fresh.renewAt = k.now().Add(host.SecretTTL)
	slot.key = &fresh
	return fresh, nil
}

// lastingFaults are those of Secrets Manager that only a person can mend.
var lastingFaults = []string{
	"ResourceNotFoundException", "InvalidRequestException", "InvalidParameterException",
	"ValidationException", "AccessDeniedException", "DecryptionFailure",
}

// secretTimeout leaves most of a call's time to the call.
const secretTimeout = 5 * time.Second

func (k *keyring) read(ctx context.Context, merchant string) (fresh key, err error) {
	if fresh.secret, err = k.store.SecretOf(ctx, merchant); err != nil || fresh.secret == "" {
		return fresh, err
	}
	ctx, cancel := context.WithTimeout(ctx, secretTimeout)
	defer cancel()
	out, err := k.secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &fresh.secret})
	if fault, ok := errors.AsType[smithy.APIError](err); ok && slices.Contains(lastingFaults, fault.ErrorCode()) {
		return fresh, fmt.Errorf("%w: the secret %s cannot be read: %s", processor.ErrDenied, fresh.secret, fault.ErrorCode())
	} else if err != nil {
		return fresh, err
	}
	// The decoder's error is left out, as it could quote the key.
	own := &fresh.own
	err = json.Unmarshal([]byte(aws.ToString(out.SecretString)), own)
	own.StoreKey = strings.TrimSpace(own.StoreKey)
	if err != nil || (own.StoreID == "" || own.StoreKey == "") && (own.ClientID == "" || own.ClientKey == "") {
		return fresh, fmt.Errorf("%w: the secret %s must be a JSON object with the strings store_id and store_key, or client_id and client_key", processor.ErrDenied, fresh.secret)
	}
	return fresh, nil
}
