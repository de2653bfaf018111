package processor

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// Send sends an adapter's request. It returns [ErrNotSent] only where no byte of
// the request can have left.
func Send(req *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	// The trace tells a timeout while connecting from one while waiting, which
	// the error alone does not.
	var connecting, connected atomic.Bool
	req = req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GetConn: func(string) { connecting.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}))
	// With it, net/http repeats a request that has an Idempotency-Key when its
	// connection dies, and reports only how the repeat went.
	req.GetBody = nil

	resp, err := send(req)
	if err != nil && (failedDial(err) || connecting.Load() && !connected.Load()) {
		return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return resp, err
}

func failedDial(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}
