package localaws_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/attributevalue"
	"github.com/aws/aws-sdk-go-v2/feature/dynamodb/expression"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

type (
	row  = map[string]any
	item = map[string]types.AttributeValue
)

// table is a fresh table keyed by pk and sk, with an index "due" keyed by lane and the number dueAt.
type table struct {
	*dynamodb.Client
	t    testing.TB
	name *string
}

func newTable(t testing.TB, cfg aws.Config) *table {
	tb := &table{Client: dynamodb.NewFromConfig(cfg), t: t, name: new(uuid.NewString())}
	keys := func(hash, sort string) []types.KeySchemaElement {
		return []types.KeySchemaElement{{AttributeName: &hash, KeyType: "HASH"}, {AttributeName: &sort, KeyType: "RANGE"}}
	}
	_, err := tb.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName: tb.name, BillingMode: types.BillingModePayPerRequest, KeySchema: keys("pk", "sk"),
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: new("pk"), AttributeType: "S"}, {AttributeName: new("sk"), AttributeType: "S"},
			{AttributeName: new("lane"), AttributeType: "S"}, {AttributeName: new("dueAt"), AttributeType: "N"},
		},
		GlobalSecondaryIndexes: []types.GlobalSecondaryIndex{{
			IndexName: new("due"), KeySchema: keys("lane", "dueAt"), Projection: &types.Projection{ProjectionType: "KEYS_ONLY"},
		}},
	})
	require.NoError(t, err)
	return tb
}

func marshal(r row) item {
	marshalled, err := attributevalue.MarshalMap(r)
	if err != nil {
		panic(err)
	}
	return marshalled
}

func key(sk string) item { return marshal(row{"pk": "p", "sk": sk}) }

func withKey(sk string, r row) item {
	it := marshal(r)
	it["pk"], it["sk"] = key(sk)["pk"], key(sk)["sk"]
	return it
}

func (tb *table) tryPutNew(sk string, r row) error {
	_, err := tb.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: tb.name, Item: withKey(sk, r), ConditionExpression: new("attribute_not_exists(pk)"),
		ReturnValuesOnConditionCheckFailure: types.ReturnValuesOnConditionCheckFailureAllOld,
	})
	return err
}

func (tb *table) put(sk string, r row) { require.NoError(tb.t, tb.tryPutNew(sk, r)) }

func (tb *table) get(sk string) item {
	out, err := tb.GetItem(ctx, &dynamodb.GetItemInput{TableName: tb.name, Key: key(sk), ConsistentRead: new(true)})
	require.NoError(tb.t, err)
	return out.Item
}

func (tb *table) tryUpdate(sk string, update expression.UpdateBuilder, conditions ...expression.ConditionBuilder) error {
	builder := expression.NewBuilder().WithUpdate(update)
	for _, condition := range conditions {
		builder = builder.WithCondition(condition)
	}
	e, err := builder.Build()
	if err != nil {
		return err
	}
	_, err = tb.UpdateItem(ctx, &dynamodb.UpdateItemInput{
		TableName: tb.name, Key: key(sk), UpdateExpression: e.Update(), ConditionExpression: e.Condition(),
		ExpressionAttributeNames: e.Names(), ExpressionAttributeValues: e.Values(),
	})
	return err
}

func (tb *table) query(in dynamodb.QueryInput, keys expression.KeyConditionBuilder, filters ...expression.ConditionBuilder) *dynamodb.QueryOutput {
	builder := expression.NewBuilder().WithKeyCondition(keys)
	for _, filter := range filters {
		builder = builder.WithFilter(filter)
	}
	e, err := builder.Build()
	require.NoError(tb.t, err)
	in.TableName, in.KeyConditionExpression, in.FilterExpression = tb.name, e.KeyCondition(), e.Filter()
	in.ExpressionAttributeNames, in.ExpressionAttributeValues = e.Names(), e.Values()
	out, err := tb.Query(ctx, &in)
	require.NoError(tb.t, err)
	return out
}

func sortKeys(items []item) []string {
	var keys []string
	for _, it := range items {
		keys = append(keys, it["sk"].(*types.AttributeValueMemberS).Value)
	}
	return keys
}
