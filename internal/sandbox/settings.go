package sandbox

import (
	"crypto/rand"
	"encoding/base64"
	"time"

	"github.com/achrelay/achrelay/internal/source"
)

// The settings that the sandbox reads or fills in itself.
const (
	MonolithURL    = "ACHRELAY_MONOLITH_URL"
	MonolithSecret = "ACHRELAY_MONOLITH_SECRET"
	ProcessorName  = "ACHRELAY_PROCESSOR"
	StripeURL      = "ACHRELAY_STRIPE_URL"
	ProcessorURL   = "ACHRELAY_PROFITSTARS_URL"
	WebhookURL     = "ACHRELAY_WEBHOOK_URL"
	StandardSecret = "ACHRELAY_STANDARD_WEBHOOK_SECRET"
	HintSecret     = "ACHRELAY_PROFITSTARS_WEBHOOK_SECRET"
	StripeSecret   = "ACHRELAY_STRIPE_WEBHOOK_SECRET"

	storeID   = "ACHRELAY_PROFITSTARS_STORE_ID"
	storeKey  = "ACHRELAY_PROFITSTARS_STORE_KEY"
	stripeKey = "ACHRELAY_STRIPE_API_KEY"
)

const (
	// defaultDay settles a payment in five seconds.
	defaultDay = 2500 * time.Millisecond
	// tick stands for the minute between a scheduled Lambda's runs.
	tick = 400 * time.Millisecond
	// visibility stands for the queues' visibility timeout.
	visibility = 5 * time.Second
)

// defaults shorten every timer to five seconds or less, but for the hour and
// the day before parking, which are not settings.
func defaults() map[string]string {
	env := map[string]string{
		"ACHRELAY_STAGE":                    "local",
		"ACHRELAY_PROCESSOR":                "profitstars",
		"ACHRELAY_BACKOFF":                  "125ms",
		"ACHRELAY_QUIET_PERIOD":             "3s",
		"ACHRELAY_REPORT_INTERVAL":          "3s",
		"ACHRELAY_REPORT_LAG":               "5s",
		"ACHRELAY_REPORT_TIMEOUT":           "10s",
		"ACHRELAY_PROCESSOR_TIMEOUT":        "10s",
		"ACHRELAY_PROCESSOR_MAX_RATE":       "5000",
		"ACHRELAY_MONOLITH_MAX_CONCURRENCY": "8",

		storeID:        "1001",
		storeKey:       rand.Text(),
		MonolithSecret: newSecret(),

		"AWS_REGION":                "us-east-1",
		"AWS_DEFAULT_REGION":        "us-east-1",
		"AWS_ACCESS_KEY_ID":         "test",
		"AWS_SECRET_ACCESS_KEY":     "test",
		"AWS_EC2_METADATA_DISABLED": "true",
	}
	for _, s := range source.All() {
		env[s.Setting()] = newSecret()
	}
	return env
}

func newSecret() string {
	key := make([]byte, 24)
	rand.Read(key)
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}
