package sqsfifo

import "fmt"

// refusal is an error as SQS reports it.
type refusal struct{ kind, message string }

func (r *refusal) Error() string { return r.kind + ": " + r.message }

// code is the error's name in the older query protocol, which SDKs still show to callers.
func (r *refusal) code() string {
	switch r.kind {
	case "QueueDoesNotExist":
		return "AWS.SimpleQueueService.NonExistentQueue"
	case "QueueNameExists":
		return "QueueAlreadyExists"
	case "BatchEntryIdsNotDistinct", "BatchRequestTooLong", "EmptyBatchRequest", "InvalidBatchEntryId",
		"TooManyEntriesInBatchRequest", "UnsupportedOperation":
		return "AWS.SimpleQueueService." + r.kind
	}
	return r.kind
}

func refuse(kind, format string, args ...any) error {
	return &refusal{kind: kind, message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse("InvalidParameterValue", format, args...)
}

func missing(parameter string) error {
	return refuse("MissingParameter", "The request must contain the parameter %s.", parameter)
}

// within checks a number that the request may have left out.
func within(parameter string, value *int, lowest, highest int) error {
	if value != nil && (*value < lowest || *value > highest) {
		return invalid("%s is %d, but must be from %d to %d.", parameter, *value, lowest, highest)
	}
	return nil
}
