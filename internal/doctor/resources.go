package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	ddb "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
)

// A deploy does not undo a change made by hand, so each mend names the command.
func (d *doctor) resourceChecks() []check {
	checks := []check{{"table", "Check " + resources.TableSetting + " and your credentials. Set a wrong attribute back with `aws dynamodb` " +
		"update-table, update-time-to-live or update-continuous-backups.", d.table}}
	for _, q := range resources.Queues() {
		mend := "Check " + q.Setting() + " and your credentials. Set a wrong attribute back with `aws sqs set-queue-attributes`."
		checks = append(checks, check{string(q) + " queue", mend, func(ctx context.Context) (string, error) { return d.queue(ctx, q) }})
	}
	return checks
}

// attributes are a resource's properties, by name.
type attributes map[string]string

// differ names each of the wanted attributes that the resource lacks.
func (got attributes) differ(resource string, want attributes) error {
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if got[name] != want[name] {
			faults = append(faults, fmt.Sprintf("%s is %q, and must be %q", name, got[name], want[name]))
		}
	}
	if faults == nil {
		return nil
	}
	return fmt.Errorf("%s: %s", resource, strings.Join(faults, "; "))
}

func (d *doctor) table(ctx context.Context) (string, error) {
	db, name := dynamodb.NewFromConfig(d.host.AWS), &d.host.Table
	table, err := db.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: name})
	if err != nil {
		return "", err
	}
	got := attributes{"the key": keyNames(table.Table.KeySchema)}
	want := attributes{"the key": resources.PartitionKey + " " + resources.SortKey, "TTL": resources.TTLAttribute}
	for _, index := range table.Table.GlobalSecondaryIndexes {
		got["index "+aws.ToString(index.IndexName)] = keyNames(index.KeySchema)
	}
	for _, index := range resources.Indexes() {
		want["index "+index.Name] = index.PartitionKey + " " + index.SortKey
	}
	ttl, err := db.DescribeTimeToLive(ctx, &dynamodb.DescribeTimeToLiveInput{TableName: name})
	if err != nil {
		return "", err
	}
	if t := ttl.TimeToLiveDescription; t != nil && strings.HasPrefix(string(t.TimeToLiveStatus), "ENABL") { // or ENABLING
		got["TTL"] = aws.ToString(t.AttributeName)
	}
	if d.deployed() {
		backups, err := db.DescribeContinuousBackups(ctx, &dynamodb.DescribeContinuousBackupsInput{TableName: name})
		if err != nil {
			return "", err
		}
		want["point-in-time recovery"] = string(ddb.PointInTimeRecoveryStatusEnabled)
		if recovery := backups.ContinuousBackupsDescription.PointInTimeRecoveryDescription; recovery != nil {
			got["point-in-time recovery"] = string(recovery.PointInTimeRecoveryStatus)
		}
	}
	return *name + " has its keys, indexes and TTL", got.differ(*name, want)
}

func keyNames(schema []ddb.KeySchemaElement) string {
	names := map[ddb.KeyType]string{}
	for _, key := range schema {
		names[key.KeyType] = aws.ToString(key.AttributeName)
	}
	return names[ddb.KeyTypeHash] + " " + names[ddb.KeyTypeRange]
}

func (d *doctor) queue(ctx context.Context, name resources.Queue) (string, error) {
	q, err := queue.New(d.host, name)
	if err != nil {
		return "", err
	}
	want := attributes{"FifoQueue": "true", "MessageRetentionPeriod": strconv.Itoa(int(resources.Retention.Seconds()))}
	dead, err := checkQueue(ctx, q.SQS, q.DeadLetterURL(), want)
	if err != nil {
		return "", err
	}
	maps.Copy(want, attributes{
		"DeduplicationScope": "messageGroup", "FifoThroughputLimit": "perMessageGroupId",
		"deadLetterTargetArn": dead["QueueArn"], "maxReceiveCount": strconv.Itoa(resources.MaxReceiveCount),
	})
	if d.deployed() { // a local run shortens it
		want["VisibilityTimeout"] = strconv.Itoa(int(resources.VisibilityTimeout.Seconds()))
	}
	_, err = checkQueue(ctx, q.SQS, q.URL, want)
	return "high-throughput FIFO, kept 14 days, with its dead-letter queue", err
}

// checkQueue treats the redrive policy's fields as attributes too.
func checkQueue(ctx context.Context, client *sqs.Client, url string, want attributes) (attributes, error) {
	out, err := client.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll}})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Base(url), err)
	}
	got := attributes(out.Attributes)
	var redrive map[string]any
	_ = json.Unmarshal([]byte(got["RedrivePolicy"]), &redrive) // with none, its fields are missed
	for field, value := range redrive {
		got[field] = fmt.Sprint(value)
	}
	return got, got.differ(path.Base(url), want)
}
