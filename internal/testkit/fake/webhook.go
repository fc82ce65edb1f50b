package fake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/signature"
)

// The defaults of [WebhookConfig].
const (
	DefaultWebhookDelay    = 50 * time.Millisecond
	defaultWebhookAttempts = 4
)

// WebhookConfig configures a [WebhookSender]. guardtest.WebhookConfig documents its fields.
type WebhookConfig struct {
	URL      string
	Provider string
	Scheme   *profile.WebhookScheme
	Secret   string

	Delay       time.Duration
	MaxAttempts int

	DuplicateRate, ReorderRate, EarlyRate, DropRate float64
}

// WebhookEvent is an event to send. guardtest.WebhookEvent documents its fields.
type WebhookEvent struct {
	ID, Type string
	Object   any
	Body     []byte
}

// WebhookDelivery is one attempt to deliver an event.
type WebhookDelivery struct {
	EventID   string `json:"event_id"`
	EventType string `json:"event_type"`
	Status    int    `json:"status,omitempty"` // 0 if there was no response
	Error     string `json:"error,omitempty"`  // why there was no response
}

// String returns one line, such as `webhook "charge.paid" ("evt_1"): status 200`.
func (d WebhookDelivery) String() string {
	return fmt.Sprintf("webhook %.80q (%.80q): %s", d.EventType, d.EventID, cmp.Or(d.Error, fmt.Sprint("status ", d.Status)))
}

// WebhookSender sends a provider's webhooks to one URL, until the provider's [Server] is closed.
type WebhookSender struct {
	provider *Provider
	config   WebhookConfig
	profile  profile.Webhook
	scheme   *signature.Scheme // nil if the provider does not sign
	client   *http.Client
	observe  func(WebhookDelivery)

	ctx    context.Context
	cancel context.CancelFunc
	worker sync.WaitGroup
	wakeUp chan struct{} // tells the worker that the queue changed

	mu           sync.Mutex
	idle         sync.Cond // signaled when pendingCount becomes 0
	rand         *rand.Rand
	builders     map[*model.Operation]func(Request) []WebhookEvent
	queue        []*pendingEvent // by due time
	held         *pendingEvent   // the queued event that waits for a later one
	heldCopy     *pendingEvent   // its duplicate, which is not queued yet
	pendingCount int             // queued or in flight
	log          boundedLog[WebhookDelivery]
}

// StartWebhooks returns a sender for config. observe, which may be nil, is called after each delivery.
func (p *Provider) StartWebhooks(config WebhookConfig, observe func(WebhookDelivery)) (*WebhookSender, error) {
	config.Delay, config.MaxAttempts = cmp.Or(config.Delay, DefaultWebhookDelay), cmp.Or(config.MaxAttempts, defaultWebhookAttempts)
	if err := config.validateFields(); err != nil {
		return nil, err
	}
	s := &WebhookSender{
		provider: p, config: config, observe: observe, wakeUp: make(chan struct{}, 1),
		rand: rand.New(rand.NewPCG(p.opts.Seed, 1)), builders: map[*model.Operation]func(Request) []WebhookEvent{},
		log: boundedLog[WebhookDelivery]{freeBytes: p.opts.Memory / 8},
		// The client has no proxy and follows no redirect, so it connects only to config.URL.
		client: &http.Client{
			Transport: &http.Transport{}, Timeout: deliveryTimeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	s.idle.L = &s.mu
	var err error
	if config.Provider != "" || config.Scheme == nil {
		if s.profile, err = profile.FindWebhook(cmp.Or(config.Provider, p.doc.Provider)); err != nil {
			return nil, fmt.Errorf("webhooks: %w", err)
		}
	}
	if scheme := cmp.Or(config.Scheme, s.profile.Scheme); scheme != nil {
		if s.scheme, err = signature.NewScheme(*scheme, []string{config.Secret}); err != nil {
			return nil, fmt.Errorf("webhooks: %w", err)
		}
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.worker.Go(s.deliverQueue)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.webhookSenders = append(p.webhookSenders, s)
	return s, nil
}

func (c WebhookConfig) validateFields() error {
	if u, err := url.Parse(c.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("the webhook URL must be absolute, such as http://127.0.0.1:8080/webhooks")
	}
	for _, rate := range []float64{c.DuplicateRate, c.ReorderRate, c.EarlyRate, c.DropRate} {
		if !(rate >= 0 && rate <= 1) {
			return errors.New("the rate of a webhook fault must be a fraction from 0 to 1")
		}
	}
	if c.Delay < 0 || c.MaxAttempts < 0 {
		return errors.New("the webhook delay and attempt count cannot be negative")
	}
	return nil
}

// HandleWrite sets the function that returns the events of each applied write of operation.
func (s *WebhookSender) HandleWrite(operation string, buildEvents func(Request) []WebhookEvent) error {
	op, err := s.provider.doc.FindOperation(operation)
	if err != nil {
		return err
	}
	if op.Class == model.Read {
		return fmt.Errorf("%s is a read; only a write sends webhooks", operation)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.builders[op] = buildEvents
	return nil
}

// SendAfterWrite is [WebhookSender.HandleWrite] with one default event for each of eventTypes.
func (s *WebhookSender) SendAfterWrite(operation string, eventTypes ...string) error {
	events := make([]WebhookEvent, len(eventTypes))
	for i, eventType := range eventTypes {
		events[i].Type = eventType
	}
	return s.HandleWrite(operation, func(Request) []WebhookEvent { return events })
}

// SendEvent queues an event that belongs to no write.
func (s *WebhookSender) SendEvent(event WebhookEvent) error {
	pending, err := s.buildEvent(event, "")
	if err == nil {
		s.scheduleEvent(pending, false)
	}
	return err
}

func (p *Provider) listWebhookSenders() []*WebhookSender {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.webhookSenders
}

// sendWebhooks schedules the events of exchange, if it applied a write. It returns
// after the early events are delivered.
func (p *Provider) sendWebhooks(exchange *Exchange, response *encodedResponse) {
	if !exchange.Applied {
		return
	}
	for _, s := range p.listWebhookSenders() {
		s.mu.Lock()
		buildEvents := s.builders[exchange.Op]
		s.mu.Unlock()
		if buildEvents == nil {
			continue
		}
		for _, event := range buildEvents(exchange.Request) {
			if event.Object == nil {
				event.Object = exchange.route.withEventState(response, event.Type).body
			}
			if pending, err := s.buildEvent(event, exchange.Key); err != nil {
				s.recordDelivery(WebhookDelivery{EventID: event.ID, EventType: event.Type, Error: err.Error()})
			} else {
				s.scheduleEvent(pending, true)
			}
		}
	}
}

// stopWebhooks cancels every delivery and discards the queued events.
func (p *Provider) stopWebhooks() {
	for _, s := range p.listWebhookSenders() {
		s.cancel()
		s.worker.Wait()
		s.client.CloseIdleConnections()
		s.mu.Lock()
		s.idle.Broadcast()
		s.mu.Unlock()
	}
}
