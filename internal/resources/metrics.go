package resources

// Every metric is in this namespace and has this one dimension.
const (
	MetricNamespace = "achrelay"
	MetricDimension = "Stage"
)

// Metric is a CloudWatch metric that the relay emits.
type Metric struct{ Name, Unit string }

// The webhook Lambda's metrics.
var (
	WebhooksAccepted  = Metric{"WebhooksAccepted", "Count"}
	WebhooksIgnored   = Metric{"WebhooksIgnored", "Count"}
	WebhookFailures   = Metric{"WebhookFailures", "Count"} // answered 503
	SignatureFailures = Metric{"SignatureFailures", "Count"}
	Duplicates        = Metric{"Duplicates", "Count"}
)

// The workers' metrics. A Stopped gauge is 1 while a worker waits for its far
// side and 0 otherwise, so its absence means that no worker runs.
var (
	CommandsDone      = Metric{"CommandsDone", "Count"}
	EventsDelivered   = Metric{"EventsDelivered", "Count"}
	EventsIgnored     = Metric{"EventsIgnored", "Count"}
	SubmissionStopped = Metric{"SubmissionStopped", "Count"}
	SettlementStopped = Metric{"SettlementStopped", "Count"}
	ProcessorLatency  = Metric{"ProcessorLatency", "Milliseconds"}
	ProcessorFailures = Metric{"ProcessorFailures", "Count"}
	MonolithLatency   = Metric{"MonolithLatency", "Milliseconds"}
	MonolithFailures  = Metric{"MonolithFailures", "Count"}
	MonolithLimit     = Metric{"MonolithLimit", "Count"} // calls allowed open at once
)

// The sweeper's and the reconciler's metrics.
var (
	Parked        = Metric{"Parked", "Count"} // gauge
	Swept         = Metric{"Swept", "Count"}
	HeldMerchants = Metric{"HeldMerchants", "Count"}  // gauge
	OldestCursor  = Metric{"OldestCursor", "Seconds"} // gauge
	ReportGaps    = Metric{"ReportGaps", "Count"}
	// ReturnRateWarnings is a gauge of the merchants near or past a limit on returns.
	ReturnRateWarnings = Metric{"ReturnRateWarnings", "Count"}
)

// NewlyHeld counts each merchant once as its hold begins. Whichever part was
// denied writes it.
var NewlyHeld = Metric{"NewlyHeld", "Count"}
