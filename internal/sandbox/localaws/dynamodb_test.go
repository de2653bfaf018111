package localaws_test

import (
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	attr, value = expression.Name, expression.Value

	inPartition = expression.Key("pk").Equal(value("p"))
	inLane      = expression.Key("lane").Equal(value("x"))
	onIndex     = dynamodb.QueryInput{IndexName: new("due")}
)

const conditionFailed = "ConditionalCheckFailedException"

// dynamoDBBehaviours is what AWS documents of the parts of DynamoDB that a store might lean on.
var dynamoDBBehaviours = map[string]func(*check, *table){
	"attribute_not_exists tests the item with the whole key": func(t *check, tb *table) {
		tb.put("a", row{"n": 1})
		tb.put("b", row{"n": 2})
		assertRefused(t, conditionFailed, tb.tryPutNew("a", row{"n": 3}))
		assert.Equal(t, withKey("a", row{"n": 1}), tb.get("a"))
	},
	"concurrent conditional puts have one winner": func(t *check, tb *table) {
		results := make([]error, 20)
		var wg sync.WaitGroup
		for i := range results {
			wg.Go(func() { results[i] = tb.tryPutNew("a", row{"n": i}) })
		}
		wg.Wait()
		var winners []item
		for i, err := range results {
			if err == nil {
				winners = append(winners, withKey("a", row{"n": i}))
			} else {
				assertRefused(t, conditionFailed, err)
			}
		}
		assert.Equal(t, []item{tb.get("a")}, winners)
	},
	"a failed condition can return the item": func(t *check, tb *table) {
		tb.put("a", row{"n": 1})
		var failed *types.ConditionalCheckFailedException
		require.ErrorAs(t, tb.tryPutNew("a", nil), &failed)
		assert.Equal(t, withKey("a", row{"n": 1}), failed.Item)
	},
	"an update creates a missing item, unless a condition stops it": func(t *check, tb *table) {
		set := expression.Set(attr("n"), value(1))
		assertRefused(t, conditionFailed, tb.tryUpdate("a", set, attr("pk").AttributeExists()))
		assert.Empty(t, tb.get("a"))
		require.NoError(t, tb.tryUpdate("a", set))
		assert.Equal(t, withKey("a", row{"n": 1}), tb.get("a"))
	},
	"conditions combine, and compare numbers as numbers": func(t *check, tb *table) {
		tb.put("a", row{"n": 9, "s": "open"})
		set, open := expression.Set(attr("seen"), value(true)), attr("s").In(value("new"), value("open"))
		assert.NoError(t, tb.tryUpdate("a", set, open.And(attr("n").LessThan(value(10)).Or(attr("pk").AttributeNotExists()))))
		assertRefused(t, conditionFailed, tb.tryUpdate("a", set, open.And(attr("n").GreaterThan(value(10)))))
		assertRefused(t, conditionFailed, tb.tryUpdate("a", set, expression.Not(open)))
		assertRefused(t, conditionFailed, tb.tryUpdate("a", set, attr("absent").LessThan(value(10))))
	},
	"a missing attribute differs from every value": func(t *check, tb *table) {
		tb.put("a", nil)
		assert.NoError(t, tb.tryUpdate("a", expression.Set(attr("n"), value(1)), attr("absent").NotEqual(value("x"))))
	},
	"large numbers compare exactly": func(t *check, tb *table) {
		tb.put("a", row{"n": 1 << 60})
		assert.NoError(t, tb.tryUpdate("a", expression.Set(attr("seen"), value(true)), attr("n").LessThan(value(1<<60+1))))
	},
	"one update can set, add and remove many attributes": func(t *check, tb *table) {
		tb.put("a", row{"n": 1, "old": "x", "first": "kept"})
		update := expression.Add(attr("n"), value(2)).Remove(attr("old")).Set(attr("first"), attr("first").IfNotExists(value("lost")))
		want := row{"n": 3, "first": "kept"}
		for _, letter := range strings.Split("abcdefghijklm", "") {
			update, want[letter] = update.Set(attr(letter), value("#1\n"+letter)), "#1\n"+letter
		}
		require.NoError(t, tb.tryUpdate("a", update))
		assert.Equal(t, withKey("a", want), tb.get("a"))
	},
	"a transaction writes all or nothing": func(t *check, tb *table) {
		tb.put("b", nil)
		putNew := func(sk string) types.TransactWriteItem {
			return types.TransactWriteItem{Put: &types.Put{
				TableName: tb.name, Item: key(sk),
				ConditionExpression: new("attribute_not_exists(#k)"), ExpressionAttributeNames: map[string]string{"#k": "pk"},
			}}
		}
		_, err := tb.TransactWriteItems(ctx, &dynamodb.TransactWriteItemsInput{TransactItems: []types.TransactWriteItem{putNew("a"), putNew("b")}})
		var cancelled *types.TransactionCanceledException
		require.ErrorAs(t, err, &cancelled)
		require.Len(t, cancelled.CancellationReasons, 2)
		assert.Equal(t, "ConditionalCheckFailed", *cancelled.CancellationReasons[1].Code)
		assert.Empty(t, tb.get("a"))
	},
	"an item stops at 400 KB": func(t *check, tb *table) {
		assertRefused(t, "ValidationException", tb.tryPutNew("a", row{"text": strings.Repeat("x", 410*1024)}))
	},
	"a reserved word is refused": func(t *check, tb *table) {
		_, err := tb.PutItem(ctx, &dynamodb.PutItemInput{TableName: tb.name, Item: key("a"), ConditionExpression: new("attribute_not_exists(state)")})
		assertRefused(t, "ValidationException", err)
	},
	"an unused value is refused": func(t *check, tb *table) {
		_, err := tb.UpdateItem(ctx, &dynamodb.UpdateItemInput{
			TableName: tb.name, Key: key("a"), UpdateExpression: new("SET n = :n"), ExpressionAttributeValues: marshal(row{":n": 1, ":unused": 2}),
		})
		assertRefused(t, "ValidationException", err)
	},
	"an index holds items while they have its keys, in order": func(t *check, tb *table) {
		tb.put("a", row{"lane": "x", "dueAt": 10})
		tb.put("b", row{"lane": "x", "dueAt": 9})
		tb.put("c", row{"lane": "x", "dueAt": 11})
		tb.put("d", row{"lane": "y", "dueAt": 1})
		tb.put("e", nil)
		due := inLane.And(expression.Key("dueAt").LessThanEqual(value(10)))
		assert.Equal(t, []string{"b", "a"}, sortKeys(tb.query(onIndex, due).Items))
		require.NoError(t, tb.tryUpdate("b", expression.Remove(attr("lane"))))
		assert.Equal(t, []string{"a"}, sortKeys(tb.query(onIndex, due).Items))
	},
	"an index omits an item without its sort key": func(t *check, tb *table) {
		tb.put("a", row{"lane": "x"})
		assert.Empty(t, tb.query(onIndex, inLane).Items)
	},
	"an index returns only what it projects": func(t *check, tb *table) {
		tb.put("a", row{"lane": "x", "dueAt": 1, "other": 1})
		assert.Equal(t, []item{withKey("a", row{"lane": "x", "dueAt": 1})}, tb.query(onIndex, inLane).Items)
	},
	"a page may be empty yet not the last": func(t *check, tb *table) {
		for i, sk := range []string{"a", "b", "c"} {
			tb.put(sk, row{"n": i})
		}
		last := attr("n").Equal(value(2))
		page := tb.query(dynamodb.QueryInput{Limit: new(int32(2))}, inPartition, last)
		assert.Empty(t, page.Items)
		require.NotEmpty(t, page.LastEvaluatedKey)
		page = tb.query(dynamodb.QueryInput{Limit: new(int32(2)), ExclusiveStartKey: page.LastEvaluatedKey}, inPartition, last)
		assert.Equal(t, []string{"c"}, sortKeys(page.Items))
		assert.Empty(t, page.LastEvaluatedKey)
	},
	"a page stops at 1 MB": func(t *check, tb *table) {
		for _, sk := range []string{"a", "b", "c", "d", "e"} {
			tb.put(sk, row{"text": strings.Repeat("x", 300*1024)})
		}
		assert.NotEmpty(t, tb.query(dynamodb.QueryInput{}, inPartition).LastEvaluatedKey)
	},
	"paging goes on after its last item is deleted": func(t *check, tb *table) {
		for _, sk := range []string{"a", "b", "c"} {
			tb.put(sk, nil)
		}
		page := tb.query(dynamodb.QueryInput{Limit: new(int32(2))}, inPartition)
		_, err := tb.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: tb.name, Key: key("b")})
		require.NoError(t, err)
		assert.Equal(t, []string{"c"}, sortKeys(tb.query(dynamodb.QueryInput{ExclusiveStartKey: page.LastEvaluatedKey}, inPartition).Items))
	},
	"paging an index visits each item once": func(t *check, tb *table) {
		pageIndex(t, tb, func(i int) int { return i })
	},
	"paging an index visits each item once, though sort keys tie": func(t *check, tb *table) {
		pageIndex(t, tb, func(int) int { return 1 })
	},
	"a batch get returns the items that exist": func(t *check, tb *table) {
		tb.put("a", row{"n": 1})
		tb.put("c", row{"n": 2})
		out, err := tb.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{RequestItems: map[string]types.KeysAndAttributes{
			*tb.name: {Keys: []item{key("a"), key("b"), key("c")}, ConsistentRead: new(true)},
		}})
		require.NoError(t, err)
		assert.ElementsMatch(t, []item{tb.get("a"), tb.get("c")}, out.Responses[*tb.name])
		assert.Empty(t, out.UnprocessedKeys)
	},
	"a batch get refuses a repeated key": func(t *check, tb *table) {
		_, err := tb.BatchGetItem(ctx, &dynamodb.BatchGetItemInput{RequestItems: map[string]types.KeysAndAttributes{
			*tb.name: {Keys: []item{key("a"), key("a")}},
		}})
		assertRefused(t, "ValidationException", err)
	},
}

func pageIndex(t *check, tb *table, dueAt func(int) int) {
	var want, got []string
	for i := range 30 {
		want = append(want, fmt.Sprint(i))
		tb.put(want[i], row{"lane": "x", "dueAt": dueAt(i)})
	}
	in := onIndex
	in.Limit = new(int32(4))
	for range want {
		page := tb.query(in, inLane)
		got = append(got, sortKeys(page.Items)...)
		if in.ExclusiveStartKey = page.LastEvaluatedKey; in.ExclusiveStartKey == nil {
			break
		}
	}
	assert.ElementsMatch(t, want, got)
}
