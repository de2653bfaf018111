package store

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/tracing"
)

const (
	paymentPrefix = "payment#"
	// keptFor outlasts the two years in which a bank can still claim a debit back.
	keptFor = 25 * 31 * 24 * time.Hour
)

func (k Key) row() row { return rowKey(paymentPrefix+k.Payment, k.Name) }

func (r row) key() Key {
	return Key{strings.TrimPrefix(r.text(resources.PartitionKey), paymentPrefix), r.text(resources.SortKey)}
}

func (r row) item() (*Item, error) {
	it := &Item{
		Key: r.key(), revision: r.text("revision"), Due: r.time(resources.DueIndex.SortKey),
		Swept: r["swept"] != nil, Copies: r.number("copies"), LastCopy: r.time("last_copy"),
	}
	err := r.decode(it)
	if r[commandSeal] == nil {
		it.Queue, it.Command, it.Journal = resources.Events, nil, Journal{}
	}
	return it, err
}

// commandSeal is an attribute that makes a row the submission worker's. IAM
// sees the names of attributes, and the public Lambda may not write this one,
// so nothing that it puts in the table can move money.
const commandSeal = "sealed"

// stateAttributes come and go with an item's state.
var stateAttributes = []string{
	resources.DueIndex.PartitionKey, resources.DueIndex.SortKey,
	resources.ParkedIndex.PartitionKey, resources.ParkedIndex.SortKey,
}

func (s *Store) encodeItem(it *Item) (row, error) {
	r, err := encode(it)
	r.indexEvent(it)
	if it.Queue == resources.Commands {
		r[commandSeal] = number(1)
	}
	switch it.State {
	case Pending:
		r.index(resources.DueIndex, duePartition(it.Queue, dueShard(it.Payment)), stamp(it.Due))
	case Parked:
		r.index(resources.ParkedIndex, parkedPartition, string(it.Cause)+"#"+stamp(it.ParkedAt))
	case Done, Discarded:
		// A journal is what stops a second debit at any age, so it stays.
		if !strings.HasPrefix(it.Name, "command#") {
			r[resources.TTLAttribute] = number(s.now().Add(keptFor).Unix())
		}
	}
	return r, err
}

// NewItem returns a pending item for [Store.Create]. It is born with a due
// time, so that it is found even if it is never queued.
func (s *Store) NewItem(q resources.Queue, source string, key Key) *Item {
	now := s.now().UTC()
	return &Item{Key: key, Queue: q, Source: source, Created: now, State: Pending, Due: now.Add(s.grace)}
}

// Create stores a new item. If its key is taken, Create counts the copy and
// returns the stored item in its place. Compare the pointers to tell.
func (s *Store) Create(ctx context.Context, it *Item) (*Item, error) {
	it.Trace = tracing.Parent(ctx)
	r, err := s.encodeItem(it)
	if err != nil {
		return nil, err
	}
	it.revision = r.text("revision")
	if err := s.insert(ctx, it.row(), r); !conditionFailed(err) {
		return it, err
	}
	stored, err := s.update(ctx, &dynamodb.UpdateItemInput{
		Key:                       it.row(),
		UpdateExpression:          aws.String("SET last_copy = :now ADD copies :one"),
		ConditionExpression:       aws.String("attribute_exists(pk)"),
		ExpressionAttributeValues: row{":now": text(stamp(s.now())), ":one": number(1)},
		ReturnValues:              types.ReturnValueAllNew,
	})
	if err != nil {
		return nil, err
	}
	if stored.text("revision") == it.revision { // the SDK's retry met its own write
		return it, nil
	}
	return stored.item()
}

// Save writes an item that was read or created earlier, unless someone else
// has since: then it returns [ErrStale].
func (s *Store) Save(ctx context.Context, it *Item) error {
	// A due time names one send, to SQS and to [Store.MarkSwept]. An item put off
	// twice until the same time would lose its second, so no two saves share one.
	it.Saves++
	it.Due = it.Due.Truncate(time.Millisecond).Add(time.Duration(it.Saves) % time.Millisecond)
	r, err := s.encodeItem(it)
	if err != nil {
		return err
	}
	if err := s.write(ctx, it.row(), it.revision, r, stateAttributes...); err != nil {
		return err
	}
	it.revision = r.text("revision")
	return nil
}

// Change edits an item and saves it, unless edit reports false. It returns nil
// for an item that does not exist.
func (s *Store) Change(ctx context.Context, key Key, edit func(*Item) bool) (*Item, error) {
	return change(ctx,
		func() (*Item, error) { return s.Get(ctx, key) },
		func(it *Item) bool { return it != nil && edit(it) },
		func(it *Item) error { return s.Save(ctx, it) })
}

// Get returns nil for an item that does not exist.
func (s *Store) Get(ctx context.Context, key Key) (*Item, error) {
	r, err := s.get(ctx, key.row())
	if r == nil {
		return nil, err
	}
	return r.item()
}

// GetMany returns those of the items that exist. Keys may repeat.
func (s *Store) GetMany(ctx context.Context, keys ...Key) (map[Key]*Item, error) {
	var distinct []map[string]types.AttributeValue
	seen := make(map[Key]bool, len(keys))
	for _, key := range keys {
		if !seen[key] {
			seen[key] = true
			distinct = append(distinct, key.row())
		}
	}
	rows, err := s.getMany(ctx, distinct)
	if err != nil {
		return nil, err
	}
	items := make(map[Key]*Item, len(rows))
	for _, r := range rows {
		if items[r.key()], err = r.item(); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// Story returns all of a payment's items.
func (s *Store) Story(ctx context.Context, payment string) ([]*Item, error) {
	return collect(query(ctx, s, &dynamodb.QueryInput{
		KeyConditionExpression:    aws.String("pk = :partition"),
		ExpressionAttributeValues: row{":partition": text(paymentPrefix + payment)},
		ConsistentRead:            aws.Bool(true),
	}, row.item))
}
