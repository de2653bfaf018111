package profitstars

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/achrelay/achrelay/internal/simulator"
)

const webhookTimeout = 5 * time.Second

// routineEvents leave the money's state as it was, or only follow a return.
var routineEvents = []string{approved, processed, "Originated", "Cleared", chargedBack, "Sent_To_Collection"}

// message leaves out the status and event ids, whose tables are unpublished.
type message struct {
	IsTest         bool   `json:"isTest"`
	ReferenceID    int64  `json:"referenceId"`
	MessageTypeID  int    `json:"messageTypeId"`
	MessageVersion string `json:"messageVersion"`
	CreateDateTime string `json:"createDateTime"`
	TransactionID  int64  `json:"transactionId"`
	OwnerEntityID  int64  `json:"ownerEntityId"`
	EntityID       int64  `json:"entityId"`
	Location       struct {
		ID int64 `json:"id"`
	} `json:"location"`
	Number        string `json:"number"`
	NameOnAccount string `json:"nameOnAccount"`
	// TotalAmount is typed as an integer yet described as dollars, so it loses the cents.
	TotalAmount int64 `json:"totalAmount"`
	// NoticeOfChanges has objects whose fields are unpublished.
	NoticeOfChanges []struct{} `json:"noticeOfChanges"`
}

func (s *Simulator) announce(e *event) {
	if s.config.WebhookURL == "" || !s.config.AllWebhooks && slices.Contains(routineEvents, e.name) {
		return
	}
	t, w := e.txn, s.config.Switches
	m := message{
		ReferenceID: s.nextID(), MessageTypeID: 1, MessageVersion: "1.0", CreateDateTime: w.withOffset(e.at),
		TransactionID: t.id, OwnerEntityID: t.merchant.entity.id, EntityID: t.merchant.entity.id,
		Number: t.number, NameOnAccount: t.holder.name, TotalAmount: t.cents / 100,
	}
	m.Location.ID = t.merchant.location
	if e.name == noticeOfChange {
		m.NoticeOfChanges = []struct{}{{}}
	}
	key := fmt.Sprintf("%s/%s/%d", t.number, t.operation, len(t.events))
	s.send(m, key)
	if s.dice.Chance(w.HookTest, "test", key) {
		m.IsTest, m.ReferenceID = true, s.nextID()
		s.send(m, key+"/test")
	}
}

func (s *Simulator) send(m message, key string) {
	w, url := s.config.Switches, s.config.WebhookURL
	method, algorithm := http.MethodPost, sha256.New
	if w.HookPUT {
		method = http.MethodPut
	}
	if w.HookSHA512 {
		algorithm = sha512.New
	}
	body, _ := json.Marshal(m) // strings and integers cannot fail
	mac := hmac.New(algorithm, []byte(s.config.WebhookSecret))
	mac.Write(body)
	signature := base64.StdEncoding.EncodeToString(mac.Sum(nil))

	s.sender.Send(simulator.Webhook{
		Key:     key,
		Mishaps: simulator.Mishaps{Drop: w.HookDrop, Repeat: w.HookRepeat, Reorder: w.HookReorder},
		Timeout: webhookTimeout,
		Request: func(ctx context.Context) (*http.Request, error) {
			r, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
			if err != nil {
				return nil, err
			}
			r.Header.Set("Content-Type", "application/json; charset=utf-8")
			r.Header.Set("X-JHA-Signature", signature)
			r.Header.Set("X-JHA-MessageType", "ExtendedTransactionEvent")
			r.Header.Set("X-JHA-SubscriptionId", "1")
			return r, nil
		},
	})
}
