package fake

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/signature"
)

// buildEvent returns event with its id and its unsigned body. key is the idempotency key of its write, or "".
func (s *WebhookSender) buildEvent(event WebhookEvent, key string) (*pendingEvent, error) {
	// The id is not seeded: a receiver that outlives the provider would drop a reused one.
	built := signature.Event{ID: cmp.Or(event.ID, "evt_"+rand.Text()), Type: event.Type, Body: event.Body}
	var err error
	if built.Body == nil {
		built.Body, err = s.buildBody(event, key)
	}
	if err == nil {
		_, _, err = s.signEvent(built)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot build the event: %w", err)
	}
	return &pendingEvent{Event: built}, nil
}

// buildBody returns event.Object in the provider's envelope.
func (s *WebhookSender) buildBody(event WebhookEvent, key string) (data []byte, err error) {
	switch object := event.Object.(type) {
	case nil:
	case []byte:
		data = object
	default:
		if data, err = json.Marshal(object); err != nil {
			return nil, err
		}
	}
	body := map[string]any{}
	if len(data) > 0 {
		if body, err = signature.DecodeObject(data); err != nil {
			return nil, err
		}
	}
	if hint := s.profile.Hint; hint != nil && hint.IsForm {
		properties, err := signature.ReadProperties(data, hint.IDProperty)
		return []byte(url.Values{hint.IDProperty: {properties.GetText(hint.IDProperty)}}.Encode()), err
	}
	layout := s.profile.Layout
	if object := body; layout.ObjectProperty != "" {
		body = map[string]any{}
		signature.SetProperty(body, layout.ObjectProperty, object)
	}
	for name, value := range layout.Constants {
		if body[name] == nil {
			body[name] = value
		}
	}
	if layout.KeyProperty != "" && key != "" {
		signature.SetProperty(body, layout.KeyProperty, key)
	}
	if hint := s.profile.Hint; hint != nil {
		body[layout.TypeProperty] = event.Type
		if hint.TypeProperty != layout.TypeProperty { // PAYMENT.CAPTURE.COMPLETED is an event of a capture
			words := strings.Split(strings.ToLower(event.Type), ".")
			body[hint.TypeProperty] = words[max(0, len(words)-2)]
		}
	}
	return json.Marshal(body)
}

// signEvent returns the header and the body of one delivery of event.
func (s *WebhookSender) signEvent(event signature.Event) (http.Header, []byte, error) {
	switch {
	case s.scheme != nil:
		// The receiver compares the timestamp with its own clock, not the provider's.
		return s.scheme.SignEvent(event, cmp.Or(s.scheme.URL, s.config.URL), time.Now())
	case s.profile.Hint.IsForm:
		return http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, event.Body, nil
	default:
		return http.Header{"Content-Type": {"application/json"}}, event.Body, nil
	}
}
