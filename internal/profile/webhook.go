package profile

import (
	"crypto"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// WebhookScheme describes how a provider signs its webhooks with an HMAC.
//
// SignedContent, EventID and EventType are templates: literal text with the
// placeholders {body}, {timestamp}, {url}, {header.NAME} and {json.DOTTED.PATH}.
type WebhookScheme struct {
	// SignedContent is the template of the HMAC's input, such as "{timestamp}.{body}".
	// Without {body}, an event's body has only the properties that the template names.
	SignedContent string
	// Hash is crypto.SHA256, the default, or crypto.SHA1, SHA384 or SHA512.
	Hash crypto.Hash

	// SignatureHeader is the header that contains the signatures. Set either it or
	// SignatureProperty, the dotted path of the JSON property that contains one.
	SignatureHeader, SignatureProperty string
	// SignatureSeparator splits SignatureHeader into elements, such as ",".
	SignatureSeparator string
	// SignaturePrefix starts each element that is a signature, such as "v1=".
	SignaturePrefix string
	// SignatureEncoding is "hex" or "base64".
	SignatureEncoding string

	// SecretPrefix is removed from a secret that starts with it.
	SecretPrefix string
	// SecretEncoding is "hex", "base64", or "" if the secret's text is the key.
	SecretEncoding string

	// TimestampHeader is the header that contains {timestamp}, in Unix seconds. If it is
	// SignatureHeader, the timestamp is the element that starts with TimestampPrefix.
	TimestampHeader, TimestampPrefix string
	// Tolerance is the maximum difference between {timestamp} and the local clock, in
	// either direction. The default is 5 minutes.
	Tolerance time.Duration
	// URL is {url}: the endpoint's URL as registered with the provider. The default is the
	// request's host and URI; set URL if a proxy rewrites either.
	URL string

	// BatchProperty is the dotted path of an array that has one event in each element, and
	// ItemProperty the event's path in the element. Other paths start at the event.
	BatchProperty, ItemProperty string
	// FreeTextProperty is the only signed property whose value may contain the literal
	// text of SignedContent. It applies without {body}.
	FreeTextProperty string
	// UnsignedProperties are copied to an event's body although the signature does not
	// cover them, so their values may be forged. It applies without {body}.
	UnsignedProperties []string

	// EventID is the template of an event's id. It may name only signed values. The
	// default is the SHA-256 digest of the signed part of the body.
	EventID string
	// EventType is the template of an event's type.
	EventType string

	// Acknowledgement is the body of the 200 response.
	Acknowledgement string
	// MaxBodySize is the maximum size of a request body, in bytes. The default is 1 MiB.
	MaxBodySize int64
}

// HintScheme describes a webhook that is not verified, so that only the id of the
// object that it refers to is usable. Properties are dotted paths.
type HintScheme struct {
	IsForm       bool // the body is URL-encoded, not JSON
	IDProperty   string
	TypeProperty string
	// TypeSeparator ends the object's type in the value of TypeProperty.
	TypeSeparator string
}

// EventLayout describes the body of an event that the fake provider builds from a write.
type EventLayout struct {
	Constants      map[string]string // top-level properties, unless the object has them
	ObjectProperty string            // the path of the write's response; "" is the top level
	KeyProperty    string            // the path of the write's idempotency key, if the event has it
	TypeProperty   string            // the path of a hint's event type
}

// Webhook describes one provider's webhooks. Either Scheme or Hint is set.
type Webhook struct {
	Scheme *WebhookScheme
	Hint   *HintScheme
	Layout EventLayout
}

// builtInWebhooks has the schemes whose sources docs/webhooks.md lists.
var builtInWebhooks = map[string]Webhook{
	"adyen": {
		Scheme: &WebhookScheme{
			SignedContent: "{json.pspReference}:{json.originalReference}:{json.merchantAccountCode}:{json.merchantReference}:" +
				"{json.amount.value}:{json.amount.currency}:{json.eventCode}:{json.success}",
			SignatureProperty: "additionalData.hmacSignature", SignatureEncoding: "base64", SecretEncoding: "hex",
			BatchProperty: "notificationItems", ItemProperty: "NotificationRequestItem", FreeTextProperty: "merchantReference",
			// With success in the id, an event that contradicts an earlier one is not dropped as its duplicate.
			EventID: "{json.pspReference}:{json.eventCode}:{json.success}", EventType: "{json.eventCode}",
			Acknowledgement: "[accepted]",
		},
		Layout: EventLayout{Constants: map[string]string{"success": "true"}},
	},
	"adyen-header": {
		Scheme: &WebhookScheme{
			SignedContent: "{body}", SignatureHeader: "HmacSignature", SignatureEncoding: "base64", SecretEncoding: "hex",
			EventType: "{json.type}", Acknowledgement: "[accepted]",
		},
		Layout: EventLayout{ObjectProperty: "data"},
	},
	"github": {
		// X-GitHub-Delivery is not signed: as the id, it would let a replay pass as a new event.
		Scheme: &WebhookScheme{
			SignedContent: "{body}", SignatureHeader: "X-Hub-Signature-256", SignaturePrefix: "sha256=", SignatureEncoding: "hex",
			EventType: "{header.X-GitHub-Event}", MaxBodySize: 25 << 20,
		},
	},
	"mollie": {
		Scheme: &WebhookScheme{
			SignedContent: "{body}", SignatureHeader: "X-Mollie-Signature", SignatureSeparator: ",", SignaturePrefix: "sha256=", SignatureEncoding: "hex",
			EventID: "{json.id}", EventType: "{json.type}",
		},
		Layout: EventLayout{Constants: map[string]string{"resource": "event"}, ObjectProperty: "_embedded.entity"},
	},
	"mollie-classic": {Hint: &HintScheme{IsForm: true, IDProperty: "id", TypeProperty: "id", TypeSeparator: "_"}},
	"paypal": {
		Hint:   &HintScheme{IDProperty: "resource.id", TypeProperty: "resource_type"},
		Layout: EventLayout{ObjectProperty: "resource", TypeProperty: "event_type"},
	},
	"square": {
		Scheme: &WebhookScheme{
			SignedContent: "{url}{body}", SignatureHeader: "X-Square-HmacSha256-Signature", SignatureEncoding: "base64",
			EventID: "{json.event_id}", EventType: "{json.type}",
		},
		Layout: EventLayout{ObjectProperty: "data.object"},
	},
	"standard-webhooks": {
		Scheme: &WebhookScheme{
			SignedContent:   "{header.Webhook-Id}.{timestamp}.{body}",
			SignatureHeader: "Webhook-Signature", SignatureSeparator: " ", SignaturePrefix: "v1,", SignatureEncoding: "base64",
			SecretPrefix: "whsec_", SecretEncoding: "base64", TimestampHeader: "Webhook-Timestamp",
			EventID: "{header.Webhook-Id}", EventType: "{json.type}",
		},
		Layout: EventLayout{ObjectProperty: "data"},
	},
	"stripe": {
		Scheme: &WebhookScheme{
			SignedContent:   "{timestamp}.{body}",
			SignatureHeader: "Stripe-Signature", SignatureSeparator: ",", SignaturePrefix: "v1=", SignatureEncoding: "hex",
			TimestampHeader: "Stripe-Signature", TimestampPrefix: "t=",
			EventID: "{json.id}", EventType: "{json.type}",
		},
		Layout: EventLayout{Constants: map[string]string{"object": "event"}, ObjectProperty: "data.object", KeyProperty: "request.idempotency_key"},
	},
	"yookassa": {
		Hint:   &HintScheme{IDProperty: "object.id", TypeProperty: "event", TypeSeparator: "."},
		Layout: EventLayout{Constants: map[string]string{"type": "notification"}, ObjectProperty: "object", TypeProperty: "event"},
	},
}

// FindWebhook returns the built-in webhook profile called name, which is
// case-insensitive. The caller must not modify it.
func FindWebhook(name string) (Webhook, error) {
	webhook, ok := builtInWebhooks[strings.ToLower(name)]
	if !ok {
		// name is omitted because it is the secret if the caller swapped the arguments.
		return Webhook{}, fmt.Errorf("the provider is not one of %s", strings.Join(slices.Sorted(maps.Keys(builtInWebhooks)), ", "))
	}
	return webhook, nil
}
