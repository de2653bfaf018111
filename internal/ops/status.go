package ops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/store"
)

// Pulse is the little of the status that is cheap enough for every page.
type Pulse struct {
	Submission Lane  `json:"submission"`
	Settlement Lane  `json:"settlement"`
	Parked     Count `json:"parked"`
}

// Lanes lists both, in the order that a payment meets them.
func (p *Pulse) Lanes() []*Lane { return []*Lane{&p.Submission, &p.Settlement} }

// Lane is one queue and its workers.
type Lane struct {
	Worker string `json:"worker"`
	// State is running, paused, stopped, or absent if no worker is alive.
	State string `json:"state"`
	// Why says who paused it, or what stopped it.
	Why       string      `json:"why,omitempty"`
	Workers   int         `json:"workers"`
	PerSecond float64     `json:"per_second"`
	Queue     queue.Depth `json:"queue"`

	// The rest is set by [Operator.Status] alone.

	// Unfinished counts the table's pending items: queued, put off or paused.
	Unfinished Count `json:"unfinished"`
	// Oldest is the oldest of those. A command that no worker has read is not
	// among them, and if OldestAtLeast is set neither were all the others.
	Oldest        *Work `json:"oldest,omitempty"`
	OldestAtLeast bool  `json:"oldest_at_least,omitempty"`
}

// Running reports whether work is moving.
func (l Lane) Running() bool { return l.State == "running" }

// Backlog is all the work ahead. Most is in both the queue and the table, so
// the larger of the two is the honest floor.
func (l Lane) Backlog() Count {
	return Count{max(l.Unfinished.N, l.Queue.Waiting+l.Queue.InFlight), l.Unfinished.AtLeast}
}

// Clears says how long the backlog will take at the present rate.
func (l Lane) Clears() string {
	switch backlog := l.Backlog(); {
	case backlog.N == 0:
		return "no backlog"
	case !l.Running() || l.PerSecond == 0:
		return "not moving"
	default:
		return "about " + Span(time.Duration(max(1, float64(backlog.N)/l.PerSecond))*time.Second)
	}
}

// Age says how long the oldest work has waited.
func (l Lane) Age(now time.Time) string {
	switch {
	case l.Oldest != nil && l.OldestAtLeast:
		return "at least " + Span(now.Sub(l.Oldest.Created))
	case l.Oldest != nil:
		return Span(now.Sub(l.Oldest.Created))
	case l.Backlog().N > 0:
		return "not yet read"
	}
	return "none"
}

// Pulse makes five calls.
func (o *Operator) Pulse(ctx context.Context) (*Pulse, error) {
	p := &Pulse{Submission: Lane{Worker: Submission}, Settlement: Lane{Worker: Settlement}}
	var (
		control *store.Control
		beats   []store.Heartbeat
		calls   errgroup.Group
	)
	calls.Go(func() (err error) { control, err = o.store.Control(ctx); return err })
	calls.Go(func() (err error) { beats, err = o.store.Workers(ctx); return err })
	calls.Go(func() (err error) { p.Parked, err = o.CountParked(ctx, ""); return err })
	for _, l := range p.Lanes() {
		calls.Go(func() (err error) { l.Queue, err = o.queues[queueOf[l.Worker]].Depth(ctx); return err })
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	for _, l := range p.Lanes() {
		l.read(control, beats)
	}
	return p, nil
}

func (l *Lane) read(control *store.Control, beats []store.Heartbeat) {
	for _, beat := range beats {
		if beat.Queue == queueOf[l.Worker] {
			l.Workers, l.PerSecond, l.Why = l.Workers+1, l.PerSecond+beat.PerSecond, cmp.Or(l.Why, beat.Stopped)
		}
	}
	switch pause, paused := control.Paused[queueOf[l.Worker]]; {
	case paused:
		l.State, l.PerSecond = "paused", 0 // putting work off is not progress
		l.Why = fmt.Sprintf("%s paused it at %s UTC", pause.By, pause.At.Format(time.DateTime))
		if pause.Detail != "" {
			l.Why += ": " + pause.Detail
		}
	case l.Workers == 0:
		l.State, l.Why = "absent", "no worker is running"
	case l.Why != "":
		l.State = "stopped"
	default:
		l.State = "running"
	}
}

// Status says whether money is flowing, and where it is stuck.
type Status struct {
	Stage string    `json:"stage"`
	At    time.Time `json:"at"`
	// Concerns is empty if nothing needs a person.
	Concerns []Concern `json:"concerns"`
	Pulse
	Groups  []Group       `json:"parked_by_cause"`
	Reports Reports       `json:"reconciliation"`
	Actions []store.Entry `json:"recent_actions"`
}

// Concern is something stopped, held or parked.
type Concern struct {
	What string `json:"what"`
	Why  string `json:"why"`
	// One of these says where to go next.
	Target
	Cause store.Cause `json:"cause,omitempty"`
}

// Reports sums up the merchants' reconciliation.
type Reports struct {
	Merchants int `json:"merchants"`
	// Latest and Oldest are the newest and the oldest of their cursors.
	Latest time.Time `json:"latest,omitzero"`
	Oldest time.Time `json:"oldest,omitzero"`
}

const (
	recentActions = 8
	// maxNamed keeps a fault that touches every merchant from filling the screen.
	maxNamed = 10
	// overdue is how long a due report may wait: several of the reconciler's runs.
	overdue = time.Hour
)

// Status makes the same calls at any volume, and one more for each hundred merchants.
func (o *Operator) Status(ctx context.Context) (*Status, error) {
	s := &Status{Stage: o.Stage(), At: o.Now(), Concerns: []Concern{}}
	var (
		pulse     *Pulse
		backlogs  [2]store.Backlog
		merchants MerchantPage
		calls     errgroup.Group
	)
	calls.Go(func() (err error) { pulse, err = o.Pulse(ctx); return err })
	calls.Go(func() (err error) { s.Groups, err = o.Groups(ctx); return err })
	calls.Go(func() (err error) { s.Actions, err = o.store.Actions(ctx, recentActions); return err })
	calls.Go(func() (err error) { merchants, err = o.Merchants(ctx, "", math.MaxInt); return err })
	for i, worker := range []string{Submission, Settlement} {
		calls.Go(func() (err error) { backlogs[i], err = o.store.Backlog(ctx, queueOf[worker]); return err })
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	s.Pulse = *pulse
	for i, l := range s.Lanes() {
		b := backlogs[i]
		if l.Unfinished = (Count{b.Count, b.More}); b.Oldest != nil {
			l.Oldest, l.OldestAtLeast = new(workOf(b.Oldest)), !b.Whole
		}
		if !l.Running() {
			s.Concerns = append(s.Concerns, Concern{What: l.Worker + " is " + l.State, Why: l.Why, Target: Target{Worker: l.Worker}})
		}
	}
	for _, g := range s.Groups {
		s.Concerns = append(s.Concerns, Concern{What: g.String() + " parked: " + g.Title, Why: g.Oldest.Detail, Cause: g.Cause})
	}
	s.readMerchants(merchants.Merchants)
	return s, nil
}

func (s *Status) readMerchants(merchants []*store.Merchant) {
	if s.Reports.Merchants = len(merchants); len(merchants) == 0 {
		return
	}
	byCursor := func(a, b *store.Merchant) int { return a.Cursor.Compare(b.Cursor) }
	s.Reports.Oldest, s.Reports.Latest = slices.MinFunc(merchants, byCursor).Cursor, slices.MaxFunc(merchants, byCursor).Cursor
	var troubled []Concern
	for _, m := range merchants {
		if state, why := Standing(m, s.At); state != "active" {
			troubled = append(troubled, Concern{What: "merchant " + m.ID + " is " + state, Why: why, Target: Target{Merchant: m.ID}})
		}
	}
	if more := len(troubled) - maxNamed; more > 0 {
		troubled = append(troubled[:maxNamed], Concern{
			What: Several(more, "more merchant"), Why: "paused, held or behind", Target: troubled[maxNamed].Target,
		})
	}
	s.Concerns = append(s.Concerns, troubled...)
}

// Standing says whether a merchant is active, or else why it is paused, held
// or behind with its reports.
func Standing(m *store.Merchant, now time.Time) (state, why string) {
	switch late := now.Sub(m.NextReport()); {
	case m.Paused:
		return "paused", "an operator stopped its commands"
	case m.Held():
		return "held", m.Hold.Reason
	case m.ReportError != "":
		return "behind", m.ReportError
	case late > overdue:
		return "behind", "its report has been due for " + Span(late) + ": is the reconciler running?"
	}
	return "active", ""
}
