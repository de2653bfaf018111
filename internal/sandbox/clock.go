package sandbox

import (
	"sync/atomic"
	"time"
)

// Clock is real time that can jump forward, so that a day's outage or a late
// return takes no time to test.
type Clock struct{ ahead atomic.Int64 }

// Now has no monotonic reading, like a time that came from the table.
func (c *Clock) Now() time.Time { return time.Now().Round(0).Add(time.Duration(c.ahead.Load())) }

// Jump moves the clock of every party forward.
func (c *Clock) Jump(d time.Duration) { c.ahead.Add(int64(d)) }
