package sqsfifo

import (
	"cmp"
	"container/list"
	"time"

	"github.com/google/btree"
)

// scanDepth is how far into a queue SQS looks for a free group. It also bounds what is in flight.
const scanDepth = 120_000

// message is a message in a queue.
type message struct {
	content
	id       string
	sequence uint64
	sentAt   time.Time
	source   string // The ARN of the queue that dead-lettered it.

	receives        int
	firstReceivedAt time.Time
	receivedAt      time.Time
	visibleAt       time.Time // Zero unless it is in flight.
	changed         bool      // Whether its visibility was changed since it was last received.

	group *group
	place *list.Element // In its group.
}

func (m *message) inFlight() bool { return !m.visibleAt.IsZero() }

// group is a message group's messages, oldest first.
type group struct {
	messages list.List
	inFlight int
}

func (g *group) head() *message { return g.messages.Front().Value.(*message) }

// queue is one FIFO queue. Each step costs O(log n) a message, however the groups are sized.
//
// A message waits in the backlog until its delay is over and it is among the oldest scanDepth.
// Only then does it join its group.
type queue struct {
	name string
	settings
	createdAt, modifiedAt time.Time

	now      time.Time
	sequence uint64
	backlog  []*message
	groups   map[string]*group
	scanned  *btree.BTreeG[*message] // Every message in a group, oldest first.
	ready    *btree.BTreeG[*message] // The head of each group with nothing in flight, oldest first.
	hidden   *btree.BTreeG[*message] // Messages in flight, the soonest to reappear first.

	sent     recent[dedupKey, sent]
	attempts recent[string, []receipt]
	wake     chan struct{} // Closed when there is something for long polls to take.
}

func newQueue(name string, settings settings, now time.Time) *queue {
	q := &queue{name: name, settings: settings, createdAt: now, modifiedAt: now, now: now}
	q.empty()
	return q
}

func (q *queue) arn() string { return arnPrefix + q.name }

func (q *queue) empty() {
	const degree = 16
	older := func(a, b *message) bool { return a.sequence < b.sequence }
	sooner := func(a, b *message) bool {
		return cmp.Or(a.visibleAt.Compare(b.visibleAt), cmp.Compare(a.sequence, b.sequence)) < 0
	}
	q.backlog, q.groups = nil, map[string]*group{}
	q.scanned, q.ready, q.hidden = btree.NewG(degree, older), btree.NewG(degree, older), btree.NewG(degree, sooner)
}

// advance does what time has made due. There are no timers, so the clock may jump.
func (q *queue) advance(now time.Time) {
	q.now = now
	q.sent.forget(now)
	q.attempts.forget(now)
	for m, ok := q.hidden.Min(); ok && !m.visibleAt.After(now); m, ok = q.hidden.Min() {
		q.setVisibleAt(m, time.Time{})
	}
	q.scan()
	for m, ok := q.scanned.Min(); ok && now.Sub(m.sentAt) >= q.retention; m, ok = q.scanned.Min() {
		q.remove(m)
	}
}

func (q *queue) push(m *message) {
	q.sequence++
	m.sequence, m.sentAt = q.sequence, q.now
	q.backlog = append(q.backlog, m)
	q.scan()
}

// scan moves messages from the backlog to their groups.
func (q *queue) scan() {
	for len(q.backlog) > 0 && q.scanned.Len() < scanDepth && !q.delayed(q.backlog[0]) {
		m := q.backlog[0]
		q.backlog[0], q.backlog = nil, q.backlog[1:]
		if m.group = q.groups[m.MessageGroupID]; m.group == nil {
			m.group = &group{}
			q.groups[m.MessageGroupID] = m.group
			q.ready.ReplaceOrInsert(m)
		}
		m.place = m.group.messages.PushBack(m)
		q.scanned.ReplaceOrInsert(m)
	}
}

func (q *queue) delayed(m *message) bool { return q.delay > 0 && q.now.Sub(m.sentAt) < q.delay }

// setVisibleAt hides a message until a time or, given the zero time, shows it.
func (q *queue) setVisibleAt(m *message, at time.Time) {
	g := m.group
	if m.inFlight() {
		q.hidden.Delete(m)
		g.inFlight--
	}
	if m.visibleAt = at; m.inFlight() {
		q.hidden.ReplaceOrInsert(m)
		g.inFlight++
	}
	if g.inFlight == 0 {
		q.ready.ReplaceOrInsert(g.head())
	} else {
		q.ready.Delete(g.head())
	}
}

func (q *queue) remove(m *message) {
	g := m.group
	q.setVisibleAt(m, time.Time{})
	q.ready.Delete(m)
	q.scanned.Delete(m)
	g.messages.Remove(m.place)
	if g.messages.Len() == 0 {
		delete(q.groups, m.MessageGroupID)
	} else if g.inFlight == 0 {
		q.ready.ReplaceOrInsert(g.head())
	}
	q.scan()
}

// take hides and returns up to limit messages, as many from each group as it can. A message that
// has used up its receives goes to deadLetters instead, unless that is nil.
func (q *queue) take(limit int, visibility time.Duration, deadLetters *queue) []*message {
	var taken []*message
	for head, ok := q.ready.Min(); ok && len(taken) < limit; head, ok = q.ready.Min() {
		for place := head.place; place != nil && len(taken) < limit; {
			m := place.Value.(*message)
			place = place.Next()
			if deadLetters != nil && m.receives >= q.maxReceives {
				q.remove(m)
				m.source, m.MessageDeduplicationID = q.arn(), m.id
				deadLetters.push(m)
				deadLetters.wakePolls()
				continue
			}
			if m.receives++; m.receives == 1 {
				m.firstReceivedAt = q.now
			}
			m.receivedAt, m.changed = q.now, false
			q.setVisibleAt(m, q.now.Add(visibility))
			taken = append(taken, m)
		}
	}
	return taken
}

// woken returns a channel that is closed when a call has left something to take.
func (q *queue) woken() <-chan struct{} {
	if q.wake == nil {
		q.wake = make(chan struct{})
	}
	return q.wake
}

func (q *queue) wakePolls() {
	if q.wake != nil && q.ready.Len() > 0 {
		close(q.wake)
		q.wake = nil
	}
}
