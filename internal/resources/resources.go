// Package resources describes the queues, the table and the metrics as data.
// The CDK construct, the local run and the doctor all read it, so they cannot
// drift apart.
package resources

import (
	"strings"
	"time"
)

// TableSetting names the variable that holds the table's name.
const TableSetting = "ACHRELAY_TABLE"

// Queue is one of the two high-throughput FIFO queues.
type Queue string

const (
	Commands Queue = "commands" // to the submission worker
	Events   Queue = "events"   // to the settlement worker
)

// Queues lists both.
func Queues() []Queue { return []Queue{Commands, Events} }

// Name is the queue's name in the stage that prefix stands for.
func (q Queue) Name(prefix string) string { return prefix + "-" + string(q) + ".fifo" }

// Setting names the variable that holds the queue's URL.
func (q Queue) Setting() string { return "ACHRELAY_" + strings.ToUpper(string(q)) + "_QUEUE_URL" }

// DeadLetter turns a queue's name or URL into that of its dead-letter queue.
func DeadLetter(queue string) string { return strings.TrimSuffix(queue, ".fifo") + "-dead.fifo" }

const (
	// Retention is SQS's longest, and bounds the outage that a command outlives
	// before the relay has recorded it.
	Retention = 14 * 24 * time.Hour
	// VisibilityTimeout is how long a dead worker's messages stay hidden. A
	// live worker extends it, so it need not fit a call.
	VisibilityTimeout = time.Minute
	// MaxReceiveCount is high because only crashes and deploys spend receives,
	// and one crash loop takes innocent neighbours with it.
	MaxReceiveCount = 20
)

// The table's keys are strings. It has one attribute for TTL.
const (
	PartitionKey = "pk"
	SortKey      = "sk"
	TTLAttribute = "expires"
)

// Index is a sparse, keys-only global secondary index with string keys.
type Index struct{ Name, PartitionKey, SortKey string }

var (
	// DueIndex holds unfinished work, and merchants' reports, by due time.
	DueIndex = Index{"due", "due_pk", "due_sk"}
	// ParkedIndex holds parked work by cause, oldest first.
	ParkedIndex = Index{"parked", "parked_pk", "parked_sk"}
	// MerchantIndex holds each merchant's events by type and time.
	MerchantIndex = Index{"merchant", "merchant_pk", "merchant_sk"}
	// RefIndex finds a payment by the processor's reference.
	RefIndex = Index{"ref", "ref_pk", "ref_sk"}
)

// Indexes lists all four.
func Indexes() []Index { return []Index{DueIndex, ParkedIndex, MerchantIndex, RefIndex} }

// IsShadow reports whether a stage only records. Its name decides, so that no
// edit can turn its queues, full of another path's commands, into live ones.
func IsShadow(stage string) bool { return strings.HasPrefix(stage, "shadow") }

// MerchantSecrets starts the name of every secret that a stage's roles may read
// for a merchant.
func MerchantSecrets(stage string) string { return "achrelay/" + stage + "/merchants/" }
