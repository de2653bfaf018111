// Package tracing carries a W3C trace across the relay. A trace travels on its
// item, so it crosses both queues and outlives every retry.
package tracing

import (
	"context"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/achrelay/achrelay/internal/redact"
)

// Header is the name of the HTTP header, and of the SQS message attribute.
const Header = "traceparent"

// Parent returns the traceparent of ctx's span, or "".
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[Header]
}

// Continue joins a traceparent's trace. One that is empty or malformed changes nothing.
func Continue(ctx context.Context, parent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{Header: parent})
}

// Call starts a span beneath ctx's, for a call to another party. Give end the
// call's result.
func Call(ctx context.Context, name string) (_ context.Context, end func(error)) {
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("achrelay").Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient))
	return ctx, func(err error) {
		if err != nil {
			span.SetStatus(codes.Error, redact.Text(err.Error()))
		}
		span.End()
	}
}
