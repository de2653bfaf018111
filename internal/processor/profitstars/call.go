package profitstars

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/achrelay/achrelay/internal/processor"
)

// The vendor's three services.
const (
	processing = "TransactionProcessing.asmx"
	vault      = "PaymentVault.asmx"
	reporting  = "TransactionReporting.asmx"
)

type request struct {
	service, operation string
	fields             []*element
	// storeKey and token are also kept out of whatever the reply is quoted in.
	storeKey, token string
}

// call signs in and runs one operation. Every operation starts with the same
// three fields. The result is nil where the vendor's was null.
func (c *Client) call(ctx context.Context, m merchant, service, operation string, fields ...*element) (_ *element, err error) {
	defer func() {
		if c.cfg.Refused != nil && errors.Is(err, processor.ErrDenied) {
			c.cfg.Refused(m.String())
		}
	}()
	creds, err := c.cfg.Credentials(ctx, m.String())
	if errors.Is(err, processor.ErrDenied) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w: reading the credentials: %w", operation, processor.ErrNotSent, err)
	}
	req := request{service: service, operation: operation}
	storeID, holder := "0", tokenHolder{creds.ClientID, creds.ClientKey, m.entity}
	if creds.ClientID != "" {
		req.token, err = c.token(ctx, holder)
	} else {
		storeID, req.storeKey, err = creds.StoreID, creds.StoreKey, creds.checkStore()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", operation, err)
	}
	req.fields = append([]*element{
		field("storeId", storeID), field("storeKey", req.storeKey), field("entityId", m.entity),
	}, fields...)

	result, err := c.exchange(ctx, req)
	if req.token != "" && errors.Is(err, processor.ErrDenied) {
		c.tokens.drop(holder, req.token)
	}
	return result, err
}

// checkStore matters because the vendor would call a mistyped store id a
// malformed request, and that rejects the payment.
func (c Credentials) checkStore() error {
	if _, err := strconv.ParseUint(c.StoreID, 10, 63); err != nil || c.StoreKey == "" {
		return fmt.Errorf("%w: the credentials need a numeric store_id and a store_key, or a client_id and a client_key", processor.ErrDenied)
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, req request) (*element, error) {
	resp, err := c.post(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", req.operation, err)
	}
	defer func() { _ = resp.Body.Close() }()

	result, err := req.read(resp)
	switch {
	case err == nil:
		return result, nil
	case resp.StatusCode == http.StatusTooManyRequests:
		err = fmt.Errorf("%w: %w", processor.ErrNotSent, err)
	case resp.StatusCode == http.StatusUnauthorized, resp.StatusCode == http.StatusForbidden, kindOf(err) == faultDenied:
		err = fmt.Errorf("%w: %w", processor.ErrDenied, err)
	}
	return nil, fmt.Errorf("%s: HTTP %d: %w", req.operation, resp.StatusCode, err)
}

// post returns [processor.ErrNotSent] only where no byte of the request can
// have left.
func (c *Client) post(ctx context.Context, req request) (*http.Response, error) {
	body := envelope(req.token, group(req.operation, req.fields...))
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.cfg.URL+"/"+req.service, bytes.NewReader(body))
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, fmt.Errorf("%w: %w", processor.ErrNotSent, err)
	}
	r.Header.Set("Content-Type", "text/xml; charset=utf-8")
	r.Header.Set("SOAPAction", `"`+vendorNamespace+"/"+req.operation+`"`)
	r.Header.Set("User-Agent", "achrelay")

	return processor.Send(r, c.http.Do)
}

func (req request) read(resp *http.Response) (*element, error) {
	body, err := readBody(resp.Body)
	if err != nil {
		return nil, err
	}
	if e := body.child("Fault"); e != nil {
		text := e.get("faultstring")
		f := &fault{text: clip(text, req.storeKey, req.token)}
		// A gateway's 502 or 503 proves nothing, whatever its words.
		if resp.StatusCode == http.StatusInternalServerError || resp.StatusCode == http.StatusOK {
			f.kind = classify(text)
		}
		return nil, f
	}
	response := body.child(req.operation + "Response")
	if response == nil || resp.StatusCode != http.StatusOK {
		return nil, errors.New("the reply does not answer the request")
	}
	result := response.child(req.operation + "Result")
	for _, name := range []string{"ResponseMessage", "message"} {
		if e := result.child(name); e != nil {
			e.text = []byte(clip(string(e.text), req.storeKey, req.token))
		}
	}
	return result, nil
}
