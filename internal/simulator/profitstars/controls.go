package profitstars

import "fmt"

// Approve lets the held or suspended payment with that transaction number go on.
func (s *Simulator) Approve(id string) error { return s.review(id, s.approve) }

// Decline refuses the held or suspended payment with that transaction number.
func (s *Simulator) Decline(id string) error {
	return s.review(id, func(t *transaction) { s.cancel(t, declined) })
}

func (s *Simulator) review(id string, decide func(*transaction)) error {
	defer s.lock()()
	for _, t := range s.payment(id).originals {
		if t.held() {
			decide(t)
			return nil
		}
	}
	return fmt.Errorf("no payment %q is waiting for approval", id)
}

// Switches returns the switches as they stand.
func (s *Simulator) Switches() Switches {
	defer s.lock()()
	return s.config.Switches
}

// SetSwitches replaces all the switches.
func (s *Simulator) SetSwitches(switches Switches) {
	defer s.lock()()
	s.config.Switches = switches
}

// FailNext makes the next n sales, credits, voids and refunds fail.
func (s *Simulator) FailNext(mode FailMode, n int) {
	defer s.lock()()
	s.config.Switches.Fail, s.config.Switches.FailNext = mode, n
}

// SetWebhookURL subscribes url to the events from now on.
func (s *Simulator) SetWebhookURL(url string) {
	defer s.lock()()
	s.config.WebhookURL = url
}

// RefuseAllCredentials turns every sign-in away, or stops doing so.
func (s *Simulator) RefuseAllCredentials(refuse bool) {
	defer s.lock()()
	s.refuseAll = refuse
}

// RefuseCredentials turns one entity's sign-ins away, or stops doing so. Either
// way it lifts a lockout.
func (s *Simulator) RefuseCredentials(entityID int64, refuse bool) {
	defer s.lock()()
	e := s.entity(entityID)
	e.refused, e.failures = refuse, 0
}

// SetStoreKey makes key, with any store id, the only one that signs an entity
// in. An empty key restores the shared one.
func (s *Simulator) SetStoreKey(entityID int64, key string) {
	defer s.lock()()
	s.entity(entityID).storeKey = key
}

// SetUnknown makes a merchant one that the vendor has never heard of, or mends it.
func (s *Simulator) SetUnknown(entityID, locationID int64, unknown bool) {
	defer s.lock()()
	s.entity(entityID).merchant(locationID).unknown = unknown
}

// HangReports makes a merchant's reports go unanswered, or lets them go.
func (s *Simulator) HangReports(entityID, locationID int64, hang bool) {
	defer s.lock()()
	switch m := s.entity(entityID).merchant(locationID); {
	case hang && m.hang == nil:
		m.hang = make(chan struct{})
	case !hang && m.hang != nil:
		close(m.hang)
		m.hang = nil
	}
}
