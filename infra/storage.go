package infra

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"

	"github.com/achrelay/achrelay/internal/resources"
)

func (r *Relay) addTable() {
	key := func(name string) *awsdynamodb.Attribute {
		return &awsdynamodb.Attribute{Name: &name, Type: awsdynamodb.AttributeType_STRING}
	}
	r.table = awsdynamodb.NewTable(r.Construct, new("Table"), &awsdynamodb.TableProps{
		// CloudFormation refuses to replace a resource that has a fixed name.
		TableName:           new(r.stage.Prefix()),
		PartitionKey:        key(resources.PartitionKey),
		SortKey:             key(resources.SortKey),
		BillingMode:         awsdynamodb.BillingMode_PAY_PER_REQUEST,
		TimeToLiveAttribute: new(resources.TTLAttribute),
		// The journal is what stops a second debit, so it outlives the stack.
		// Only a first deploy that fails takes its empty table with it.
		RemovalPolicy:                    awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE,
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: new(true)},
	})
	for _, index := range resources.Indexes() {
		r.table.AddGlobalSecondaryIndex(&awsdynamodb.GlobalSecondaryIndexProps{
			IndexName: &index.Name, PartitionKey: key(index.PartitionKey), SortKey: key(index.SortKey),
			ProjectionType: awsdynamodb.ProjectionType_KEYS_ONLY,
		})
	}
}

func (r *Relay) addQueues() {
	r.queues, r.dead = map[resources.Queue]awssqs.Queue{}, map[resources.Queue]awssqs.Queue{}
	for _, q := range resources.Queues() {
		id, name := title(string(q)), q.Name(r.stage.Prefix())
		r.dead[q] = r.queue(id+"Dead", resources.DeadLetter(name), nil)
		r.queues[q] = r.queue(id, name, &awssqs.DeadLetterQueue{Queue: r.dead[q], MaxReceiveCount: new(float64(resources.MaxReceiveCount))})
	}
	r.CommandsQueue = r.queues[resources.Commands]
	r.MonolithPolicy = awsiam.NewManagedPolicy(r.Construct, new("MonolithPolicy"), &awsiam.ManagedPolicyProps{
		Description: new("Lets the monolith send commands to " + r.stage.Prefix()),
		Statements:  &[]awsiam.PolicyStatement{send(resources.Commands)(r)},
	})
	r.output("CommandsQueueUrl", "Where the monolith publishes commands", r.CommandsQueue.QueueUrl())
	r.output("MonolithPolicyArn", "Attach this to the monolith's role", r.MonolithPolicy.ManagedPolicyArn())
}

func (r *Relay) queue(id, name string, dead *awssqs.DeadLetterQueue) awssqs.Queue {
	return awssqs.NewQueue(r.Construct, &id, &awssqs.QueueProps{
		QueueName: &name,
		Fifo:      new(true),
		// High throughput needs both of these.
		DeduplicationScope:  awssqs.DeduplicationScope_MESSAGE_GROUP,
		FifoThroughputLimit: awssqs.FifoThroughputLimit_PER_MESSAGE_GROUP_ID,
		RetentionPeriod:     duration(resources.Retention),
		VisibilityTimeout:   duration(resources.VisibilityTimeout),
		DeadLetterQueue:     dead,
		Encryption:          awssqs.QueueEncryption_SQS_MANAGED,
		EnforceSSL:          new(true),
	})
}

func duration(d time.Duration) awscdk.Duration { return awscdk.Duration_Seconds(new(d.Seconds())) }
