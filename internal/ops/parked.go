package ops

import (
	"context"
	"encoding/base64"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/achrelay/achrelay/internal/store"
)

// Group is all that is parked for one cause.
type Group struct {
	Advice
	Count
	Oldest Work `json:"oldest"`
}

// Groups returns the causes that have parked work, each party's together.
func (o *Operator) Groups(ctx context.Context) ([]Group, error) {
	groups, heads := make([]Group, len(advice)), make([][]store.Key, len(advice))
	var calls errgroup.Group
	for i, a := range advice {
		groups[i].Advice = a
		calls.Go(func() (err error) {
			groups[i].N, groups[i].AtLeast, err = o.store.CountParked(ctx, a.Cause)
			return err
		})
		calls.Go(func() (err error) {
			heads[i], _, err = o.store.ParkedPage(ctx, a.Cause, "", 1)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, err
	}
	items, err := o.store.GetInOrder(ctx, slices.Concat(heads...))
	for i := range groups {
		if j := slices.IndexFunc(items, func(it *store.Item) bool { return it.Cause == groups[i].Cause }); j >= 0 {
			groups[i].Oldest = workOf(items[j])
		}
	}
	return slices.DeleteFunc(groups, func(g Group) bool { return g.N == 0 }), err
}

// CountParked counts one cause; with none, all of them.
func (o *Operator) CountParked(ctx context.Context, cause store.Cause) (count Count, err error) {
	count.N, count.AtLeast, err = o.store.CountParked(ctx, cause)
	return count, err
}

// ParkedPage is part of the parked list: by cause, and oldest first.
type ParkedPage struct {
	Items []Work `json:"items"`
	// Next, if set, is where the next page starts.
	Next string `json:"next,omitempty"`
}

// MaxPage bounds a page's size.
const MaxPage = 1000

// Parked lists one cause, or with none all of them. from is empty, or a page's Next.
func (o *Operator) Parked(ctx context.Context, cause store.Cause, from string, size int) (ParkedPage, error) {
	page := ParkedPage{Items: []Work{}}
	if err := checkCause(cause); err != nil {
		return page, err
	}
	if size < 1 || size > MaxPage {
		return page, Refuse("a page holds from 1 to %d items", MaxPage)
	}
	start, err := base64.RawURLEncoding.DecodeString(from)
	if err != nil || len(start) > MaxWords || !utf8.Valid(start) {
		return page, Refuse("that is not where a page starts")
	}
	keys, next, err := o.store.ParkedPage(ctx, cause, string(start), size)
	if err != nil {
		return page, err
	}
	items, err := o.store.GetInOrder(ctx, keys)
	for _, it := range items {
		if it.State == store.Parked { // the index lags
			page.Items = append(page.Items, workOf(it))
		}
	}
	page.Next = base64.RawURLEncoding.EncodeToString([]byte(next))
	return page, err
}

func checkCause(cause store.Cause) (err error) {
	if cause != "" {
		_, err = AdviceFor(cause)
	}
	return err
}

// Selection is the reach of an action.
type Selection struct {
	Keys []store.Key
	// ParkedBy, if set, leaves alone what was not parked by then, so that an
	// action reaches no further than its operator was told.
	ParkedBy time.Time
}

// Only selects one item.
func Only(key store.Key) Selection { return Selection{Keys: []store.Key{key}} }

// SelectParked selects all that is parked for a cause; with none, for any.
func (o *Operator) SelectParked(ctx context.Context, cause store.Cause) (Selection, error) {
	var s Selection
	if err := checkCause(cause); err != nil {
		return s, err
	}
	for key, err := range o.store.Parked(ctx, cause) {
		if err != nil {
			return s, err
		}
		s.Keys = append(s.Keys, key)
	}
	return s, nil
}
