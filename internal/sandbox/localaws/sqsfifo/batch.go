package sqsfifo

import "regexp"

const maxBatch = 10

var validEntryID = regexp.MustCompile(`^[A-Za-z0-9_-]{1,80}$`)

type batchRequest[E any] struct {
	queueRequest
	Entries []E
}

// entry is a request that can be part of a batch.
type entry interface {
	id() string
	// body is the body of the message that the entry is about, if there is one.
	body(q *queue) string
}

type entryID struct{ ID string }

func (e entryID) id() string { return e.ID }

// runBatch runs each entry by itself, so that some may fail in a call that succeeds.
func runBatch[E entry](s *Service, action string, q *queue, entries []E, run func(E) (object, error)) (any, error) {
	if err := checkBatch(entries); err != nil {
		return nil, err
	}
	successful, failed := []object{}, []object{}
	for _, e := range entries {
		if s.opts.FailEntry != nil && s.opts.FailEntry(action, q.name, e.body(q)) {
			failed = append(failed, object{"Id": e.id(), "SenderFault": false, "Code": "InternalError", "Message": "Injected fault."})
			continue
		}
		reply, err := run(e)
		if err != nil {
			refusal := asRefusal(err)
			failed = append(failed, object{"Id": e.id(), "SenderFault": true, "Code": refusal.code(), "Message": refusal.message})
			continue
		}
		reply["Id"] = e.id()
		successful = append(successful, reply)
	}
	return object{"Successful": successful, "Failed": failed}, nil
}

func checkBatch[E entry](entries []E) error {
	if len(entries) == 0 {
		return refuse("EmptyBatchRequest", "The batch has no entries.")
	}
	if len(entries) > maxBatch {
		return refuse("TooManyEntriesInBatchRequest", "The batch has %d entries, but may have at most %d.", len(entries), maxBatch)
	}
	seen := map[string]bool{}
	for _, e := range entries {
		if !validEntryID.MatchString(e.id()) {
			return refuse("InvalidBatchEntryId", "An entry's id must be 1 to 80 letters, digits, hyphens or underscores.")
		}
		if seen[e.id()] {
			return refuse("BatchEntryIdsNotDistinct", "The id %s is repeated.", e.id())
		}
		seen[e.id()] = true
	}
	return nil
}
