package sqsfifo

import "time"

// dedupWindow is how long SQS remembers a de-duplication id or a receive attempt.
const dedupWindow = 5 * time.Minute

// recent is a map whose keys last for dedupWindow from when they were first put.
type recent[K comparable, V any] struct {
	values map[K]V
	order  []dated[K]
}

type dated[K any] struct {
	key K
	at  time.Time
}

func (r *recent[K, V]) put(key K, value V, now time.Time) {
	if r.values == nil {
		r.values = map[K]V{}
	}
	if _, ok := r.values[key]; !ok {
		r.order = append(r.order, dated[K]{key, now})
	}
	r.values[key] = value
}

func (r *recent[K, V]) forget(now time.Time) {
	for len(r.order) > 0 && now.Sub(r.order[0].at) >= dedupWindow {
		delete(r.values, r.order[0].key)
		r.order = r.order[1:]
	}
}
