package guardtest

import (
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
	"github.com/outguard-dev/outguard/webhook"
)

// WebhookConfig configures [Provider.StartWebhooks].
type WebhookConfig struct {
	// URL receives the webhooks. The sender uses no proxy and follows no redirect.
	URL string
	// Provider is a name that webhook.NewVerifier or webhook.NewHintHandler accepts. The
	// default is the provider in outguard.yaml.
	Provider string
	// Scheme, if set, replaces the signature scheme of Provider.
	Scheme *webhook.Scheme
	// Secret signs the webhooks. It is required unless the provider sends only hints.
	Secret string

	// Delay is the time from a write to its events. The default is 50ms.
	Delay time.Duration
	// MaxAttempts limits the deliveries of an event that receives no 2xx response. The
	// default is 4. The wait between them starts at 100ms and doubles.
	MaxAttempts int

	// The fractions of events, from 0 to 1 and drawn from the [Seed], that are delivered twice;
	// after the next event, or 5s late if there is none; before the response to their write; or never.
	DuplicateRate, ReorderRate, EarlyRate, DropRate float64
}

// WebhookEvent is an event to send.
type WebhookEvent struct {
	// ID defaults to a random id. ID and Type are written where the scheme reads them,
	// unless the body has a value there.
	ID, Type string
	// Object is the resource that the event is about: a generated type, any other value
	// that encoding/json encodes as an object, or a []byte of JSON. It is sent in the provider's
	// envelope, such as Stripe's data.object. It defaults to the response of the write.
	Object any
	// Body, if set, is the complete event, and replaces Object and the envelope. For
	// Adyen it is one item of a batch.
	Body []byte
}

// WebhookDelivery is one attempt to deliver an event.
type WebhookDelivery struct {
	EventID   string `json:"event_id"`
	EventType string `json:"event_type"`
	Status    int    `json:"status,omitempty"` // 0 if there was no response
	Error     string `json:"error,omitempty"`  // why there was no response, such as "dropped"
}

// WebhookSender sends a [Provider]'s webhooks. It is safe for concurrent use.
type WebhookSender struct {
	provider *Provider
	sender   *fake.WebhookSender
}

// StartWebhooks returns a sender of signed webhooks, which stops when the provider does.
func (p *Provider) StartWebhooks(config WebhookConfig) *WebhookSender {
	p.t.Helper()
	sender, err := p.fake.StartWebhooks(fake.WebhookConfig(config), nil)
	p.requireNoError(err)
	return &WebhookSender{p, sender}
}

// SendAfterWrite sends one event of each of eventTypes whenever operation applies a
// write, even if the response is lost. A repeated key sends none.
func (s *WebhookSender) SendAfterWrite(operation string, eventTypes ...string) {
	s.provider.t.Helper()
	s.provider.requireNoError(s.sender.SendAfterWrite(operation, eventTypes...))
}

// HandleWrite is like [WebhookSender.SendAfterWrite], with events that depend on the request.
func (s *WebhookSender) HandleWrite(operation string, buildEvents func(Request) []WebhookEvent) {
	s.provider.t.Helper()
	s.provider.requireNoError(s.sender.HandleWrite(operation, func(r fake.Request) (events []fake.WebhookEvent) {
		for _, event := range buildEvents(newRequest(r)) {
			events = append(events, fake.WebhookEvent(event))
		}
		return events
	}))
}

// SendEvent queues an event that belongs to no write.
func (s *WebhookSender) SendEvent(event WebhookEvent) {
	s.provider.t.Helper()
	s.provider.requireNoError(s.sender.SendEvent(fake.WebhookEvent(event)))
}

// WaitForDeliveries waits until every queued event is acknowledged or has no attempts left.
// It returns all deliveries so far, oldest first.
func (s *WebhookSender) WaitForDeliveries() (deliveries []WebhookDelivery) {
	for _, delivery := range s.sender.WaitForDeliveries() {
		deliveries = append(deliveries, WebhookDelivery(delivery))
	}
	return deliveries
}
