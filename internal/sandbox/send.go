package sandbox

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/achrelay/achrelay/internal/queue"
	"github.com/achrelay/achrelay/internal/resources"
	"github.com/achrelay/achrelay/monolithapi"
)

// SendCommand puts any body on the commands queue, under a new de-duplication
// id: as a monolith's repeat arrives once SQS's five minutes are over.
func (s *Sandbox) SendCommand(ctx context.Context, group string, body []byte) error {
	commands, err := queue.New(s.Host, resources.Commands)
	if err != nil {
		return err
	}
	_, err = commands.SQS.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: &commands.URL, MessageBody: aws.String(string(body)), MessageGroupId: &group, MessageDeduplicationId: aws.String(rand.Text()),
	})
	return err
}

// SendWebhook signs any body and posts it to the standard source, as the
// provider, under a new delivery id.
func (s *Sandbox) SendWebhook(ctx context.Context, body []byte) (status int, reply []byte, err error) {
	keyring, err := monolithapi.ParseKeyring(s.Env[StandardSecret])
	if err != nil {
		return 0, nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Env[WebhookURL]+"/webhooks/standard", bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	keyring.Sign(req.Header, "msg_"+rand.Text(), body, s.Clock.Now())
	resp, err := s.Transport(Provider).RoundTrip(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	reply, err = io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}
