// Package host is everything a Lambda or worker takes from the process that
// runs it. A deployed main and the local run differ only in the Host they pass.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/caarlos0/env/v11"

	"github.com/achrelay/achrelay/internal/metrics"
)

// World is the outside, as a component sees it.
type World struct {
	// Env holds the settings.
	Env map[string]string
	// AWS gives the region, the credentials and the endpoint.
	AWS aws.Config
	// Transport carries every call: to AWS, the processor and the monolith.
	Transport http.RoundTripper
	// Now is the clock of every due time, lease and calendar rule.
	Now func() time.Time
	// Logs and MetricLines take one line in each write.
	Logs, MetricLines io.Writer
}

// Host is a World with the settings that all components share.
type Host struct {
	World
	Common
	Log     *slog.Logger
	Metrics *metrics.Recorder
}

// Common are the settings that all components share.
type Common struct {
	Table    string     `env:"ACHRELAY_TABLE,notEmpty"`
	Stage    string     `env:"ACHRELAY_STAGE" envDefault:"local"`
	LogLevel slog.Level `env:"ACHRELAY_LOG_LEVEL" envDefault:"info"`
	Timers
}

// New checks the shared settings.
func New(w World) (*Host, error) {
	h := &Host{World: w}
	if err := h.Read(&h.Common); err != nil {
		return nil, err
	}
	h.Log = slog.New(slog.NewJSONHandler(w.Logs, &slog.HandlerOptions{Level: h.LogLevel}))
	h.Metrics = metrics.New(w.MetricLines, h.Stage)
	h.AWS.HTTPClient = awsClient{w.Transport}
	h.AWS.Retryer = func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			// Callers have deadlines and their own back-off. The SDK's would
			// sleep through the first and stop retrying during a blip.
			o.MaxBackoff = 200 * time.Millisecond
			o.RateLimiter = ratelimit.None
		})
	}
	return h, nil
}

// Read fills a struct from the settings that its env tags name. Every number
// and duration must be above zero.
func (h *Host) Read(settings any) error {
	err := env.ParseWithOptions(settings, env.Options{Environment: h.Env})
	fields := reflect.ValueOf(settings).Elem()
	variable := func(field string) string {
		f, _ := fields.Type().FieldByName(field)
		return f.Tag.Get("env")
	}
	if bad, ok := errors.AsType[env.ParseError](err); ok {
		return fmt.Errorf("%s: %w", variable(bad.Name), bad.Err)
	}
	for _, f := range reflect.VisibleFields(fields.Type()) {
		if f.Type == reflect.TypeFor[int]() || f.Type == reflect.TypeFor[time.Duration]() {
			if fields.FieldByIndex(f.Index).Int() <= 0 {
				err = cmp.Or(err, fmt.Errorf("%s must be above zero", variable(f.Name)))
			}
		}
	}
	return err
}
