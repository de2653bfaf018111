package faults

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

// Link is the party at the far end of a call.
type Link string

const (
	SQS       Link = "sqs"
	DynamoDB  Link = "dynamodb"
	Processor Link = "processor"
	Monolith  Link = "monolith"
	Webhooks  Link = "webhooks"
)

// Links lists them all.
func Links() []Link { return []Link{SQS, DynamoDB, Processor, Monolith, Webhooks} }

// Call is a request as seen on the wire. It can be sent any number of times.
type Call struct {
	Link   Link
	Action string
	// Subject is the payment's UUID, or else the processor's reference for it.
	// It is empty for a call about no one payment.
	Subject string
	Body    []byte

	req *http.Request
}

// Describe reads a request, and consumes its body.
func Describe(req *http.Request) (Call, error) {
	c := Call{req: req}
	if req.Body != nil {
		defer func() { _ = req.Body.Close() }()
		var err error
		if c.Body, err = io.ReadAll(req.Body); err != nil {
			return c, err
		}
	}
	c.Subject = FindUUID(c.Body)
	switch service, action, _ := strings.Cut(req.Header.Get("X-Amz-Target"), "."); {
	case service == "AmazonSQS":
		c.Link, c.Action = SQS, action
	case service != "":
		c.Link, c.Action = DynamoDB, action
	case strings.HasPrefix(req.URL.Path, "/internal/ach/"):
		c.Link, c.Action = Monolith, "event"
	case strings.HasPrefix(req.URL.Path, "/webhooks/"):
		c.Link, c.Action = Webhooks, path.Base(req.URL.Path)
	case strings.HasPrefix(req.URL.Path, "/v1/"):
		c.Link, c.Action = Processor, req.Method+" "+stripeID.ReplaceAllString(req.URL.Path, "{id}")
		c.Subject = cmp.Or(c.Subject, stripeID.FindString(req.URL.RequestURI()))
	default:
		c.Link, c.Action = Processor, path.Base(strings.Trim(req.Header.Get("SOAPAction"), `"`))
		if c.Subject == "" {
			c.Subject = string(reference.Find(c.Body))
		}
	}
	return c, nil
}

var (
	reference = regexp.MustCompile(`T:[A-Z0-9]+`)
	stripeID  = regexp.MustCompile(`\b(pi|pm|cus)_[\w-]+`)
)

// FindUUID returns the first UUID in a body.
func FindUUID(body []byte) string {
	for i := 0; i+36 <= len(body); i++ {
		if body[i+8] == '-' && body[i+13] == '-' && uuid.Validate(string(body[i:i+36])) == nil {
			return string(body[i : i+36])
		}
	}
	return ""
}

// Submits reports whether the call asks the processor to take a payment.
func (c Call) Submits() bool {
	return c.Action == "SaleFromBankAccount" || c.Action == "CreditToBankAccount" || c.Action == "POST /v1/payment_intents"
}

// Voids reports whether the call asks the processor for a void.
func (c Call) Voids() bool {
	return c.Action == "VoidTransaction" || c.Action == "POST /v1/payment_intents/{id}/cancel"
}

// Refunds reports whether the call asks the processor for a refund.
func (c Call) Refunds() bool {
	return c.Action == "RefundTransaction" || c.Action == "POST /v1/refunds"
}

// Send sends the call, with its Body as it now stands.
func (c Call) Send(next http.RoundTripper) (*http.Response, error) {
	req := c.req.Clone(c.req.Context())
	req.Body, req.ContentLength, req.GetBody = io.NopCloser(bytes.NewReader(c.Body)), int64(len(c.Body)), nil
	if len(c.Body) == 0 {
		req.Body = http.NoBody
	}
	return next.RoundTrip(req)
}

// Answer makes a reply to the call without sending it.
func (c Call) Answer(status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Request: c.req, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body)),
		Header: http.Header{"Content-Type": {cmp.Or(c.req.Header.Get("Content-Type"), "text/plain")}},
	}
}

// Hang blocks until the caller gives up.
func (c Call) Hang() (*http.Response, error) {
	<-c.req.Context().Done()
	return nil, c.req.Context().Err()
}

// Tap is a transport that hands each call to a function.
type Tap func(Call) (*http.Response, error)

// RoundTrip implements [http.RoundTripper].
func (tap Tap) RoundTrip(req *http.Request) (*http.Response, error) {
	c, err := Describe(req)
	if err != nil {
		return nil, err
	}
	return tap(c)
}

// ReadReply returns a reply's body, and leaves it to be read again.
func ReadReply(resp *http.Response) ([]byte, error) {
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
