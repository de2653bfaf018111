package host

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-secretsmanager-caching-go/v2/secretcache"
)

// SecretTTL is how soon a changed secret takes effect.
const SecretTTL = time.Minute

// Secret returns a secret's present value.
type Secret[T any] func(context.Context) (T, error)

// ReadSecret gives the secret in a setting, which holds either the secret or
// its Secrets Manager ARN. It reads it once, so that a bad one stops start-up.
func ReadSecret[T any](ctx context.Context, h *Host, setting string, parse func(string) (T, error)) (Secret[T], error) {
	value := h.Env[setting]
	if strings.TrimSpace(value) == "" {
		return nil, fmt.Errorf("%s is empty", setting)
	}
	if !strings.HasPrefix(value, "arn:") {
		parsed, err := parse(value)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", setting, err)
		}
		return func(context.Context) (T, error) { return parsed, nil }, nil
	}
	cache, err := h.SecretCache()
	if err != nil {
		return nil, err
	}
	secret := func(ctx context.Context) (parsed T, err error) {
		text, err := cache.GetSecretStringWithContext(ctx, value)
		if err == nil {
			parsed, err = parse(text)
		}
		if err != nil {
			return parsed, fmt.Errorf("%s: %w", setting, err)
		}
		return parsed, nil
	}
	_, err = secret(ctx)
	return secret, err
}

// SecretCache reads Secrets Manager, and keeps each value for [SecretTTL].
func (h *Host) SecretCache() (*secretcache.Cache, error) {
	return secretcache.New(func(c *secretcache.Cache) {
		c.Client = secretsmanager.NewFromConfig(h.AWS)
		c.CacheItemTTL = SecretTTL.Nanoseconds()
	})
}
