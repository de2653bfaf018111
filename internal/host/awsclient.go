package host

import (
	"bytes"
	"io"
	"net/http"
)

// awsClient sends the SDK's requests from memory. net/http then writes headers
// and body as one packet, and cannot be caught reading a body that the SDK has
// closed, which drops the connection under a call that succeeded.
type awsClient struct{ transport http.RoundTripper }

func (c awsClient) Do(req *http.Request) (*http.Response, error) {
	if req.ContentLength > 0 {
		body := make([]byte, req.ContentLength)
		if _, err := io.ReadFull(req.Body, body); err != nil {
			return nil, err
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	return (&http.Client{Transport: c.transport}).Do(req)
}
