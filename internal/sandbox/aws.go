package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	ddb "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/achrelay/achrelay/internal/host"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/internal/sandbox/localaws"
	"github.com/achrelay/achrelay/internal/store"
)

// startAWS starts the stand-in if need be, and creates what is missing there.
func (s *Sandbox) startAWS(ctx context.Context) (err error) {
	prefix, endpoint := "achrelay-local", s.opts.AWSEndpoint
	if endpoint == "" {
		s.opts.AWS.Now = s.Clock.Now
		if s.AWS, err = localaws.Start(s.opts.AWS); err != nil {
			return err
		}
		s.onClose(s.AWS.Close)
		endpoint, s.transport = s.AWS.URL, s.AWS.Transport()
		prefix += "-" + strings.ToLower(rand.Text()[:6]) // a process's stand-ins share their tables
	} else {
		s.transport = host.NewTransport()
	}
	s.aws, s.Env["AWS_ENDPOINT_URL"] = localaws.Config(endpoint), endpoint

	table := cmp.Or(s.Env[resources.TableSetting], prefix)
	s.Env[resources.TableSetting] = table
	db := dynamodb.NewFromConfig(s.aws)
	if err := CreateTable(ctx, db, table); err != nil {
		return fmt.Errorf("create the table at %s: %w", endpoint, err)
	}
	if s.AWS != nil {
		s.onClose(func() { _, _ = db.DeleteTable(context.Background(), &dynamodb.DeleteTableInput{TableName: &table}) })
	}
	for _, q := range resources.Queues() {
		name := path.Base(cmp.Or(s.Env[q.Setting()], q.Name(prefix)))
		url, err := createQueue(ctx, sqs.NewFromConfig(s.aws), name)
		if err != nil {
			return fmt.Errorf("create %s at %s: %w", name, endpoint, err)
		}
		s.Env[q.Setting()] = cmp.Or(s.Env[q.Setting()], url)
	}
	if s.Host, err = s.newHost(s.transport, s.Clock.Now); err != nil {
		return err
	}
	s.Store = store.New(s.Host)
	return nil
}

// CreateTable makes the relay's table, unless it exists.
func CreateTable(ctx context.Context, db *dynamodb.Client, name string) error {
	in := &dynamodb.CreateTableInput{TableName: &name, BillingMode: ddb.BillingModePayPerRequest}
	keys := func(partition, sort string) []ddb.KeySchemaElement {
		for _, key := range []string{partition, sort} {
			in.AttributeDefinitions = append(in.AttributeDefinitions, ddb.AttributeDefinition{AttributeName: &key, AttributeType: ddb.ScalarAttributeTypeS})
		}
		return []ddb.KeySchemaElement{{AttributeName: &partition, KeyType: ddb.KeyTypeHash}, {AttributeName: &sort, KeyType: ddb.KeyTypeRange}}
	}
	in.KeySchema = keys(resources.PartitionKey, resources.SortKey)
	for _, index := range resources.Indexes() {
		in.GlobalSecondaryIndexes = append(in.GlobalSecondaryIndexes, ddb.GlobalSecondaryIndex{
			IndexName: &index.Name, KeySchema: keys(index.PartitionKey, index.SortKey),
			Projection: &ddb.Projection{ProjectionType: ddb.ProjectionTypeKeysOnly},
		})
	}
	_, err := db.CreateTable(ctx, in)
	if _, exists := errors.AsType[*ddb.ResourceInUseException](err); exists {
		return nil
	} else if err != nil {
		return err
	}
	if err := dynamodb.NewTableExistsWaiter(db).Wait(ctx, &dynamodb.DescribeTableInput{TableName: &name}, time.Minute); err != nil {
		return err
	}
	_, err = db.UpdateTimeToLive(ctx, &dynamodb.UpdateTimeToLiveInput{
		TableName:               &name,
		TimeToLiveSpecification: &ddb.TimeToLiveSpecification{AttributeName: aws.String(resources.TTLAttribute), Enabled: aws.Bool(true)},
	})
	return err
}

// createQueue makes a queue and its dead-letter queue, unless they exist.
func createQueue(ctx context.Context, client *sqs.Client, name string) (url string, err error) {
	ensure := func(name string, attributes map[string]string) (*string, error) {
		if found, err := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: &name}); err == nil {
			return found.QueueUrl, nil
		}
		made, err := client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})
		if err != nil {
			return nil, err
		}
		return made.QueueUrl, nil
	}
	attributes := map[string]string{
		"FifoQueue": "true", "DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId",
		"MessageRetentionPeriod": strconv.Itoa(int(resources.Retention.Seconds())),
		"VisibilityTimeout":      strconv.Itoa(int(visibility.Seconds())),
	}
	dead, err := ensure(resources.DeadLetter(name), attributes)
	if err != nil {
		return "", err
	}
	out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: dead, AttributeNames: []types.QueueAttributeName{"QueueArn"}})
	if err != nil {
		return "", err
	}
	redrive, err := json.Marshal(map[string]any{"deadLetterTargetArn": out.Attributes["QueueArn"], "maxReceiveCount": resources.MaxReceiveCount})
	if err != nil {
		return "", err
	}
	attributes["RedrivePolicy"] = string(redrive)
	made, err := ensure(name, attributes)
	return aws.ToString(made), err
}
