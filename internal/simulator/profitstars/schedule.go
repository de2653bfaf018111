package profitstars

import (
	"cmp"
	"container/heap"
	"time"
)

// step is the next thing that will happen to a transaction.
type step struct {
	at    time.Time
	order int64
	txn   *transaction
	run   func()
}

// schedule is a heap of steps, the earliest first.
type schedule []*step

func (q *schedule) Len() int      { return len(*q) }
func (q *schedule) Swap(i, j int) { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *schedule) Push(x any)    { *q = append(*q, x.(*step)) }

func (q *schedule) Less(i, j int) bool {
	a, b := (*q)[i], (*q)[j]
	return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.order, b.order)) < 0
}

func (q *schedule) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// dueBy reports whether a step is due by then, discarding cancelled ones.
func (q *schedule) dueBy(then time.Time) bool {
	for len(*q) > 0 && (*q)[0].txn.next != (*q)[0] {
		heap.Pop(q)
	}
	return len(*q) > 0 && !(*q)[0].at.After(then)
}

func (q *schedule) pop() *step {
	next := heap.Pop(q).(*step)
	next.txn.next = nil
	return next
}

// after makes run the transaction's next step, in place of any other.
func (s *Simulator) after(delay time.Duration, t *transaction, run func(*transaction)) {
	t.next = &step{at: s.now.Add(delay).Truncate(precision), order: s.nextID(), txn: t, run: func() { run(t) }}
	heap.Push(&s.schedule, t.next)
}
