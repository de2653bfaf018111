// Package export sends spans to an OpenTelemetry collector. It is apart from
// package tracing so that the webhook Lambda, which only passes a trace on,
// does not pay for an exporter at every cold start.
package export

import (
	"context"
	"net/http"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/achrelay/achrelay/internal/host"
)

const timeout = 5 * time.Second

// Start returns a tracer, and a function that flushes it for the last time.
// With no collector set, the tracer records nothing and passes traces on.
func Start(ctx context.Context, h *host.Host, service string) (_ trace.Tracer, stop func(), _ error) {
	var s struct {
		Collector host.URL `env:"OTEL_EXPORTER_OTLP_ENDPOINT"`
	}
	if err := h.Read(&s); err != nil || s.Collector == "" {
		return noop.Tracer{}, func() {}, err
	}
	exporter, err := otlptracehttp.New(ctx,
		otlptracehttp.WithEndpointURL(strings.TrimSuffix(string(s.Collector), "/")+"/v1/traces"),
		otlptracehttp.WithHTTPClient(&http.Client{Transport: h.Transport, Timeout: timeout}))
	if err != nil {
		return nil, nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(resource.NewSchemaless(
		attribute.String("service.name", service), attribute.String("deployment.environment.name", h.Stage))))
	return provider.Tracer("achrelay"), func() {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		_ = provider.Shutdown(ctx) // a collector that is down must not hold up a deploy
	}, nil
}
