package fifo

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/redact"
	"github.com/achrelay/achrelay/internal/store"
)

const (
	// A heartbeat comes every few glances, and a worker that misses several is gone.
	glancesPerBeat, missedBeats = 4, 4
	flushEvery                  = 30 * time.Second
)

// watch follows the pause switch, and tells operators how the worker is doing.
// It drops its errors: the handlers report an outage of the table.
func (c *Consumer) watch(ctx context.Context) {
	beat := store.Heartbeat{Worker: string(c.cfg.Queue) + "-" + strings.ToLower(rand.Text()[:8]), Queue: c.cfg.Queue}
	var flushed time.Time
	for glance := 0; ; glance++ {
		if glance%glancesPerBeat == 0 {
			c.beat(ctx, &beat, missedBeats*glancesPerBeat*c.host.Glance())
		}
		if time.Since(flushed) >= flushEvery {
			c.flushMetrics()
			flushed = time.Now()
		}
		if !host.Sleep(ctx, c.host.Glance()) {
			c.beat(context.WithoutCancel(ctx), &beat, 0)
			return
		}
		_ = c.readPause(ctx)
	}
}

func (c *Consumer) beat(ctx context.Context, beat *store.Heartbeat, goodFor time.Duration) {
	now := c.host.Now().UTC()
	beat.PerSecond = float64(c.answered.Swap(0)) / max(now.Sub(beat.At), time.Millisecond).Seconds()
	beat.At, beat.Expires, beat.Stopped = now, now.Add(goodFor), ""
	if why := c.Stopped(); why != nil {
		beat.Stopped = redact.Text(why.Error())
	}
	_ = c.store.Beat(ctx, *beat)
}

func (c *Consumer) flushMetrics() {
	stopped := 0.0
	if c.Stopped() != nil {
		stopped = 1
	}
	c.host.Metrics.Set(c.cfg.Stopped, stopped)
	c.host.Metrics.Flush()
}

func (c *Consumer) readPause(ctx context.Context) error {
	control, err := c.store.Control(ctx)
	if err == nil {
		c.paused.Store(control.IsPaused(c.cfg.Queue))
	}
	return err
}
