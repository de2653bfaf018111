// Package store is the sole owner of the DynamoDB table.
//
// Every row is a JSON document with a revision, beside the few attributes that
// the indexes need. A write names the revision that it read, so of two writers
// one gets [ErrStale]. Nothing scans. docs/architecture.md has the layout.
package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
)

// Format is the version of what this release writes.
const Format = 1

// callTimeout bounds each call, its retries included. The SDK sets no limit.
const callTimeout = 5 * time.Second

// ErrStale says that someone else wrote the row first. Read it and think again.
var ErrStale = errors.New("the row has changed")

// Store reads and writes the table.
type Store struct {
	db    *dynamodb.Client
	table *string
	now   func() time.Time
	grace time.Duration
}

// New makes no call.
func New(h *host.Host) *Store {
	db := dynamodb.NewFromConfig(h.AWS, dynamodb.WithEndpointResolverV2(host.ResolveOnce(dynamodb.NewDefaultEndpointResolverV2())))
	return &Store{db: db, table: &h.Table, now: h.Now, grace: h.Grace()}
}

// row is a table item as the SDK holds it.
type row map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

// stampLayout has a fixed width, so that times sort as text.
const stampLayout = "2006-01-02T15:04:05.000000000Z"

func stamp(t time.Time) string { return t.UTC().Format(stampLayout) }

func rowKey(partition, sort string) row {
	return row{resources.PartitionKey: text(partition), resources.SortKey: text(sort)}
}

func (r row) text(name string) string {
	switch v := r[name].(type) {
	case *types.AttributeValueMemberS:
		return v.Value
	case *types.AttributeValueMemberN:
		return v.Value
	}
	return ""
}

// time and number read an absent attribute as zero.
func (r row) time(name string) time.Time {
	t, _ := time.Parse(stampLayout, r.text(name))
	return t
}

func (r row) number(name string) int {
	n, _ := strconv.Atoi(r.text(name))
	return n
}

func (r row) index(i resources.Index, partition, sort string) {
	r[i.PartitionKey], r[i.SortKey] = text(partition), text(sort)
}

// encode gives a document's attributes, under a new revision. The revision is
// random, so it also proves who wrote the row.
func encode(document any) (row, error) {
	data, err := json.Marshal(document)
	return row{"format": number(Format), "revision": text(rand.Text()), "doc": text(string(data))}, err
}

func (r row) decode(document any) error {
	if format := r.number("format"); format != Format {
		return fmt.Errorf("row %s has format %d, and this release reads %d: upgrade it", r.text(resources.PartitionKey), format, Format)
	}
	return json.Unmarshal([]byte(r.text("doc")), document)
}

func conditionFailed(err error) bool {
	_, ok := errors.AsType[*types.ConditionalCheckFailedException](err)
	return ok
}

// get returns nil for a row that does not exist.
func (s *Store) get(ctx context.Context, key row) (row, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := s.db.GetItem(ctx, &dynamodb.GetItemInput{TableName: s.table, Key: key, ConsistentRead: aws.Bool(true)})
	if err != nil || len(out.Item) == 0 {
		return nil, err
	}
	return out.Item, nil
}

// insert writes a row that must not exist.
func (s *Store) insert(ctx context.Context, key, attributes row) error {
	return s.put(ctx, key, attributes, aws.String("attribute_not_exists(pk)"))
}

func (s *Store) put(ctx context.Context, key, attributes row, condition *string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	maps.Copy(attributes, key)
	_, err := s.db.PutItem(ctx, &dynamodb.PutItemInput{TableName: s.table, Item: attributes, ConditionExpression: condition})
	return err
}

func (s *Store) update(ctx context.Context, in *dynamodb.UpdateItemInput) (row, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	in.TableName = s.table
	out, err := s.db.UpdateItem(ctx, in)
	if err != nil {
		return nil, err
	}
	return out.Attributes, nil
}

// write replaces a row's revision, which is empty for a new row. It sets the
// attributes, and removes the optional ones that are not among them.
func (s *Store) write(ctx context.Context, key row, revision string, attributes row, optional ...string) error {
	var err error
	if revision == "" {
		err = s.insert(ctx, key, attributes)
	} else {
		_, err = s.update(ctx, replacement(key, revision, attributes, optional))
	}
	if !conditionFailed(err) {
		return err
	}
	// After a lost reply the SDK's retry fails against its own write.
	current, err := s.get(ctx, key)
	if err == nil && current.text("revision") != attributes.text("revision") {
		return ErrStale
	}
	return err
}

func replacement(key row, revision string, attributes row, optional []string) *dynamodb.UpdateItemInput {
	names, values := map[string]string{}, row{":read": text(revision)}
	var set, remove []string
	for name, value := range attributes {
		id := string(rune('a' + len(names)))
		names["#"+id], values[":"+id] = name, value
		set = append(set, "#"+id+" = :"+id)
	}
	for _, name := range optional {
		if attributes[name] == nil {
			remove = append(remove, name)
		}
	}
	expression := "SET " + strings.Join(set, ", ")
	if len(remove) > 0 {
		expression += " REMOVE " + strings.Join(remove, ", ")
	}
	return &dynamodb.UpdateItemInput{
		Key: key, UpdateExpression: &expression, ConditionExpression: aws.String("revision = :read"),
		ExpressionAttributeNames: names, ExpressionAttributeValues: values,
	}
}

// change reads a document, edits it and writes it back, until no one else got
// there first. It writes nothing if edit reports false.
func change[T any](ctx context.Context, read func() (T, error), edit func(T) bool, write func(T) error) (T, error) {
	for {
		document, err := read()
		if err != nil || !edit(document) {
			return document, err
		}
		if err := write(document); !errors.Is(err, ErrStale) || ctx.Err() != nil {
			return document, err
		}
	}
}
