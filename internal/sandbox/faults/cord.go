package faults

import (
	"errors"
	"net/http"
	"sync"
	"time"
)

// Cord is one process's connection to everything else.
type Cord struct {
	Next http.RoundTripper

	mu     sync.Mutex
	cut    bool
	thawAt time.Time
}

var errCut = errors.New("the process is dead")

// Cut kills the process as the world sees it: nothing more leaves or arrives,
// so none of its clean-up has any effect.
func (c *Cord) Cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cut = true
}

// Freeze stops the process as the world sees it. It then carries on with what
// it believed before.
func (c *Cord) Freeze(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.thawAt = time.Now().Add(d)
}

func (c *Cord) pass() error {
	c.mu.Lock()
	cut, thawAt := c.cut, c.thawAt
	c.mu.Unlock()
	if cut {
		return errCut
	}
	time.Sleep(time.Until(thawAt))
	return nil
}

// RoundTrip implements [http.RoundTripper].
func (c *Cord) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := c.pass(); err != nil {
		return nil, err
	}
	resp, err := c.Next.RoundTrip(req)
	if dead := c.pass(); dead != nil {
		Discard(resp, err)
		return nil, dead
	}
	return resp, err
}
