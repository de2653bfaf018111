// Package profitstars is the adapter for ProfitStars (Jack Henry EPS), on its
// SOAP services. docs/profitstars.md says which parts of the wire are guesses.
package profitstars

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/processor"
)

// Name is the processor's name in events.
const Name = "profitstars"

const defaultRowCap = 1000

// Config sets up a [Client]. It has no timeout: every deadline is the caller's.
type Config struct {
	// URL is the folder that holds the .asmx services.
	URL string
	// TokenURL is the OAuth token endpoint. Store keys do not need it.
	TokenURL string
	// Credentials is asked on every request, since secrets rotate and a
	// merchant may have its own. A lookup may pass it a bare entity.
	Credentials func(ctx context.Context, merchant string) (Credentials, error)
	// Refused, if set, hears of each merchant whose call is denied.
	Refused func(merchant string)
	// Transport defaults to [http.DefaultTransport].
	Transport http.RoundTripper
	// Now defaults to [time.Now].
	Now func() time.Time
	// RowCap is the size from which a report may have been cut short. It must
	// not exceed the vendor's own cap. The default is 1000.
	RowCap int
}

// Credentials sign in by token when ClientID is set, and else by store key.
type Credentials struct {
	StoreID  string `json:"store_id"`
	StoreKey string `json:"store_key"`
	ClientID string `json:"client_id"`
	// ClientKey is a private JWK, as JSON.
	ClientKey string `json:"client_key"`
}

// Client is a [processor.Processor], safe for concurrent use.
type Client struct {
	cfg    Config
	http   *http.Client
	tokens tokenCache
}

var _ processor.Processor = (*Client)(nil)

// New makes no call.
func New(cfg Config) *Client {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	if cfg.RowCap < 1 {
		cfg.RowCap = defaultRowCap
	}
	cfg.URL = strings.TrimSuffix(cfg.URL, "/")
	return &Client{cfg: cfg, http: &http.Client{
		Transport: cfg.Transport,
		// A redirect would repeat the request, with its credentials, elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Ping takes any SOAP answer, even a fault, as a sign of life.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.exchange(ctx, request{service: processing, operation: "TestConnection"})
	if isFault(err) {
		return nil
	}
	return err
}

// Check tests a merchant's credentials.
func (c *Client) Check(ctx context.Context, name string) error {
	m, err := locatedMerchant(name)
	if err != nil {
		return err
	}
	result, err := c.call(ctx, m, processing, "TestCredentials",
		field("locationId", m.location), field("terminalNumber", "__WebService"))
	if err != nil {
		return err
	}
	switch value := result.get("returnValue"); value {
	case "Success":
		return nil
	case "":
		return errors.New("TestCredentials: the reply has no returnValue")
	default:
		return fmt.Errorf("TestCredentials: %w: %s", processor.ErrDenied, cmp.Or(result.get("message"), clip(value)))
	}
}

// merchant is an entity and one of its settlement accounts. Only a webhook
// leaves the location out.
type merchant struct{ entity, location string }

const merchantRule = "merchant: must be entity/location, two whole numbers such as 700/701"

var errMerchant = fmt.Errorf("%w: %s", processor.ErrDenied, merchantRule)

func parseMerchant(name string) (merchant, error) {
	entity, location, located := strings.Cut(name, "/")
	if !isID(entity) || located && !isID(location) {
		return merchant{}, errMerchant
	}
	return merchant{entity, location}, nil
}

func locatedMerchant(name string) (merchant, error) {
	m, err := parseMerchant(name)
	if err != nil || m.location == "" {
		return merchant{}, errMerchant
	}
	return m, nil
}

// IsMerchant reports whether a name has the shape of a merchant's.
func IsMerchant(name string) bool {
	_, err := locatedMerchant(name)
	return err == nil
}

// isID admits one spelling of each number, because the relay keys holds and
// cursors by the merchant's name.
func isID(s string) bool {
	n, err := strconv.ParseInt(s, 10, 32)
	return err == nil && n > 0 && strconv.FormatInt(n, 10) == s
}

func (m merchant) String() string { return strings.TrimSuffix(m.entity+"/"+m.location, "/") }
