package localaws

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/achrelay/achrelay/internal/sandbox/localaws/sqsfifo"
)

// Config returns SDK settings for a stand-in at a loopback endpoint, such as moto.
// It reads nothing from the environment, so it cannot pick up real credentials.
func Config(endpoint string) aws.Config {
	pool := newPool()
	return config(endpoint, roundTripper(func(r *http.Request) (*http.Response, error) {
		return sendCopy(pool, r, r.URL.Host, nil)
	}))
}

// Config returns SDK settings for this server, using Transport.
func (s *Server) Config() aws.Config { return config(s.URL, s.Transport()) }

// Transport is a pooled transport for clients in this process. It sends DynamoDB calls aimed at
// URL straight to kumo, to spare a hop, and every other request where it is addressed.
func (s *Server) Transport() http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		service, action := target(r)
		if "http://"+r.URL.Host != s.URL || !servedByKumo(service) {
			return sendCopy(s.pool, r, r.URL.Host, nil)
		}
		if err := s.admit(r.Context(), action); err != nil {
			return nil, err
		}
		return s.sendToKumo(r)
	})
}

func (s *Server) sendToKumo(r *http.Request) (*http.Response, error) {
	return sendCopy(s.pool, r, strings.TrimPrefix(s.DynamoDBURL, "http://"), respell)
}

func config(endpoint string, transport http.RoundTripper) aws.Config {
	return aws.Config{
		Region:       sqsfifo.Region,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		BaseEndpoint: aws.String(endpoint),
		HTTPClient:   &http.Client{Transport: transport},
	}
}

// newPool keeps enough idle connections for every worker of a local run, and uses no proxy.
func newPool() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 512, IdleConnTimeout: time.Minute, DisableCompression: true}
}

// sendCopy sends r to host with a copy of its body, edited if edit is not nil. The SDK closes a
// body as soon as the reply starts; on loopback net/http may still be reading it then, and would
// drop the connection under a call that succeeded.
func sendCopy(pool *http.Transport, r *http.Request, host string, edit func([]byte) []byte) (*http.Response, error) {
	out := r.Clone(r.Context())
	out.URL.Host = host
	if out.URL.Scheme == "" {
		out.URL.Scheme = "http"
	}
	if r.Body != nil && r.Body != http.NoBody {
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, fmt.Errorf("read the request's body: %w", err)
		}
		if edit != nil {
			body = edit(body)
		}
		out.ContentLength = int64(len(body))
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
	}
	return pool.RoundTrip(out)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
