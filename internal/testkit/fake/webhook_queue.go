package fake

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/outguard-dev/outguard/internal/signature"
)

const (
	deliveryTimeout    = 10 * time.Second
	firstRedeliveryGap = 100 * time.Millisecond // doubles for each further attempt
	maxGapDoublings    = 7
	maxHoldDuration    = 5 * time.Second // of a reordered event that no other event follows
	maxPendingEvents   = 10_000
)

type pendingEvent struct {
	signature.Event
	dueAt        time.Time
	attemptCount int
}

// scheduleEvent applies the faults to event and queues it. If canBeEarly, it may
// instead deliver the event before it returns.
func (s *WebhookSender) scheduleEvent(event *pendingEvent, canBeEarly bool) {
	s.mu.Lock()
	drawFault := func(rate float64) bool { return s.rand.Float64() < rate }
	isDropped, isEarly := drawFault(s.config.DropRate), drawFault(s.config.EarlyRate) && canBeEarly
	isReordered, isDuplicated := drawFault(s.config.ReorderRate), drawFault(s.config.DuplicateRate)
	if isDropped || s.pendingCount >= maxPendingEvents {
		s.mu.Unlock()
		reason := "not sent: the queue is full"
		if isDropped {
			reason = "dropped"
		}
		s.recordDelivery(WebhookDelivery{EventID: event.ID, EventType: event.Type, Error: reason})
		return
	}
	dueAt, earlier := time.Now().Add(s.config.Delay), s.held
	s.pendingCount++
	switch {
	case isEarly:
	case isReordered && earlier == nil:
		s.held = event
		s.insertEvent(event, dueAt.Add(maxHoldDuration))
	default:
		s.insertEvent(event, dueAt)
	}
	if earlier != nil && !isEarly {
		s.releaseHeldEvent(dueAt)
	}
	if isDuplicated {
		s.pendingCount++
		if s.held == event {
			s.heldCopy = &pendingEvent{Event: event.Event}
		} else {
			s.insertEvent(&pendingEvent{Event: event.Event}, dueAt)
		}
	}
	s.mu.Unlock()
	if isEarly {
		s.deliverEvent(event)
	}
}

// insertEvent queues event after every event that is due at or before dueAt. The caller must hold s.mu.
func (s *WebhookSender) insertEvent(event *pendingEvent, dueAt time.Time) {
	event.dueAt = dueAt
	index := len(s.queue)
	for index > 0 && s.queue[index-1].dueAt.After(dueAt) {
		index--
	}
	s.queue = slices.Insert(s.queue, index, event)
	select {
	case s.wakeUp <- struct{}{}:
	default:
	}
}

// releaseHeldEvent makes the held event, if there is one, due at dueAt. The caller must hold s.mu.
func (s *WebhookSender) releaseHeldEvent(dueAt time.Time) {
	if s.held == nil {
		return
	}
	s.queue = slices.DeleteFunc(s.queue, func(event *pendingEvent) bool { return event == s.held })
	s.insertEvent(s.held, dueAt)
	if s.heldCopy != nil {
		s.insertEvent(s.heldCopy, dueAt)
	}
	s.held, s.heldCopy = nil, nil
}

// deliverQueue delivers each event when it is due, one at a time, until the sender stops.
func (s *WebhookSender) deliverQueue() {
	for s.ctx.Err() == nil {
		event, timeout := s.popDueEvent()
		if event != nil {
			s.deliverEvent(event)
			continue
		}
		select {
		case <-timeout:
		case <-s.wakeUp:
		case <-s.ctx.Done():
		}
	}
}

// popDueEvent returns the first event if it is due. Otherwise it returns a channel that
// receives when that event is due, or nil if the queue is empty.
func (s *WebhookSender) popDueEvent() (*pendingEvent, <-chan time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return nil, nil
	}
	event := s.queue[0]
	if delay := time.Until(event.dueAt); delay > 0 {
		return nil, time.After(delay)
	}
	if event == s.held {
		s.releaseHeldEvent(event.dueAt)
	}
	event, s.queue = s.queue[0], s.queue[1:]
	return event, nil
}

// deliverEvent makes one attempt, and queues event again unless it was acknowledged or has no attempts left.
func (s *WebhookSender) deliverEvent(event *pendingEvent) {
	delivery := WebhookDelivery{EventID: event.ID, EventType: event.Type}
	var err error
	if delivery.Status, err = s.postEvent(event.Event); err != nil {
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err // the URL may contain a token
		}
		delivery.Error = err.Error()
	}
	s.recordDelivery(delivery)
	s.mu.Lock()
	defer s.mu.Unlock()
	if event.attemptCount++; delivery.Status/100 != 2 && event.attemptCount < s.config.MaxAttempts {
		s.insertEvent(event, time.Now().Add(firstRedeliveryGap<<min(event.attemptCount-1, maxGapDoublings)))
	} else if s.pendingCount--; s.pendingCount == 0 {
		s.idle.Broadcast()
	}
}

func (s *WebhookSender) postEvent(event signature.Event) (status int, err error) {
	header, body, err := s.signEvent(event)
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.config.URL, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header = header
	response, err := s.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // lets the client reuse the connection
	return response.StatusCode, nil
}

func (s *WebhookSender) recordDelivery(delivery WebhookDelivery) {
	s.mu.Lock()
	s.log.appendEntry(delivery, 128+len(delivery.EventID)+len(delivery.EventType)+len(delivery.Error), nil)
	s.mu.Unlock()
	if s.observe != nil {
		s.observe(delivery)
	}
}

// WaitForDeliveries releases a reordered event, waits until every event is acknowledged
// or has no attempts left, and returns the deliveries, oldest first.
func (s *WebhookSender) WaitForDeliveries() []WebhookDelivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.releaseHeldEvent(time.Now().Add(s.config.Delay))
	for s.pendingCount > 0 && s.ctx.Err() == nil {
		s.idle.Wait()
	}
	return s.log.listEntriesAfter(0)
}
