package signature

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxLabelLength limits an event's id and type, which receivers store and log.
const maxLabelLength = 255

// Event is one event of a request.
type Event struct {
	ID, Type string
	Body     []byte
}

// VerifyEvents returns the events of r, whose body is body, if every one is signed
// with one of the keys. No error contains text from the request.
func (s *Scheme) VerifyEvents(r *http.Request, body []byte, now time.Time) ([]Event, error) {
	m := message{header: r.Header, body: body}
	if s.hasTimestampElement() {
		if elements := s.listElements(r.Header, s.TimestampPrefix); len(elements) > 0 {
			m.timestamp = elements[0]
		}
	} else if s.TimestampHeader != "" {
		m.timestamp = r.Header.Get(s.TimestampHeader)
	}
	items, err := s.splitBatch(body)
	if err != nil {
		return nil, err
	}
	events := make([]Event, 0, 1)
	for i, item := range items {
		m.body = item
		event, err := s.verifyEvent(r, m, now)
		if err != nil {
			if s.BatchProperty != "" {
				err = fmt.Errorf("%s[%d]: %w", s.BatchProperty, i, err)
			}
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

// splitBatch returns the JSON text of each event in body.
func (s *Scheme) splitBatch(body []byte) ([]jsontext.Value, error) {
	if s.BatchProperty == "" {
		return []jsontext.Value{body}, nil
	}
	properties, err := ReadProperties(body, s.BatchProperty)
	if err != nil {
		return nil, err
	}
	var items []jsontext.Value
	if json.Unmarshal(properties[s.BatchProperty], &items) != nil || len(items) == 0 {
		return nil, fmt.Errorf("the body has no events in the array %s", s.BatchProperty)
	}
	for i := 0; i < len(items) && s.ItemProperty != ""; i++ {
		properties, err := ReadProperties(items[i], s.ItemProperty)
		if items[i] = properties[s.ItemProperty]; err != nil || items[i] == nil {
			return nil, fmt.Errorf("%s[%d] has no %s", s.BatchProperty, i, s.ItemProperty)
		}
	}
	return items, nil
}

func (s *Scheme) verifyEvent(r *http.Request, m message, now time.Time) (event Event, err error) {
	// A body is parsed before it is verified only if the signature requires that.
	signsProperties := s.content.hasSource(sourceJSON)
	if signsProperties {
		if m.properties, err = ReadProperties(m.body, s.paths...); err != nil {
			return Event{}, err
		}
	}
	if err := s.checkSignature(r, &m); err != nil {
		return Event{}, err
	}
	if err := s.checkTimestamp(m.timestamp, now); err != nil {
		return Event{}, err
	}
	if !signsProperties {
		if m.properties, err = ReadProperties(m.body, s.paths...); err != nil {
			return Event{}, fmt.Errorf("%w; configure the provider to send application/json", err)
		}
	}
	event = Event{ID: s.eventID.expandToString(&m), Type: s.eventType.expandToString(&m), Body: m.body}
	if !s.signsBody {
		if event.Body, err = s.buildSignedBody(&m); err != nil {
			return Event{}, err
		}
	}
	if s.EventID == "" {
		event.ID = s.computeDigest(&m)
	} else if !slices.ContainsFunc(s.eventID, func(p part) bool { return p.source != sourceLiteral && m.getValue(p) != "" }) {
		return Event{}, fmt.Errorf("the event has no id at %s", s.EventID)
	}
	if !isValidLabel(event.ID) || !isValidLabel(event.Type) {
		return Event{}, fmt.Errorf("the event's id or type is not printable text of at most %d bytes", maxLabelLength)
	}
	return event, nil
}

func isValidLabel(text string) bool {
	return len(text) <= maxLabelLength && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// listElements returns the elements of the signature header that start with prefix, without it.
func (s *Scheme) listElements(header http.Header, prefix string) (elements []string) {
	for _, line := range header.Values(s.SignatureHeader) {
		candidates := []string{line}
		if s.SignatureSeparator != "" {
			candidates = strings.Split(line, s.SignatureSeparator)
		}
		for _, candidate := range candidates {
			if element, ok := strings.CutPrefix(strings.TrimSpace(candidate), prefix); ok && element != "" {
				elements = append(elements, element)
			}
		}
	}
	return elements
}

func (s *Scheme) checkSignature(r *http.Request, m *message) error {
	encoded := s.listElements(m.header, s.SignaturePrefix)
	if text := m.properties.GetText(s.SignatureProperty); text != "" {
		encoded = []string{strings.TrimPrefix(text, s.SignaturePrefix)}
	}
	if len(encoded) == 0 {
		return fmt.Errorf("the request has no signature in %s", s.SignatureHeader+s.SignatureProperty)
	}
	urls, settingHint := []string{s.URL}, ""
	if s.content.hasSource(sourceURL) {
		settingHint = ", Scheme.URL"
		if s.URL == "" { // a proxy may have terminated TLS, so the request does not show its URL scheme
			urls = []string{"https://" + r.Host + r.RequestURI, "http://" + r.Host + r.RequestURI}
		}
	}
	for _, m.url = range urls {
		for _, macPool := range s.macPools {
			expected := s.computeMAC(macPool, m)
			for _, text := range encoded {
				if actual, err := encodings[s.SignatureEncoding].decode(text); err == nil && hmac.Equal(actual, expected) {
					return nil
				}
			}
		}
	}
	return fmt.Errorf("the signature matches no secret; check the secret%s and that no middleware changes the body", settingHint)
}

func (s *Scheme) checkTimestamp(timestamp string, now time.Time) error {
	if s.TimestampHeader == "" {
		return nil
	}
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil {
		return fmt.Errorf("%s has no timestamp in Unix seconds", s.TimestampHeader)
	}
	if seconds < now.Add(-s.Tolerance).Unix() || seconds > now.Add(s.Tolerance).Unix() {
		return fmt.Errorf("the timestamp differs from the local clock by more than %s", s.Tolerance)
	}
	return nil
}

// buildSignedBody returns a JSON object with the signed properties of m and the
// scheme's UnsignedProperties.
func (s *Scheme) buildSignedBody(m *message) ([]byte, error) {
	object := map[string]any{}
	for _, path := range slices.Concat(s.UnsignedProperties, s.content.listPaths()) {
		if value := m.properties[path]; value != nil {
			SetProperty(object, path, value)
		}
	}
	// If two values could contain a separator, text could move between them under the same signature.
	for _, p := range s.content {
		containsSeparator := func(q part) bool { return q.source == sourceLiteral && strings.Contains(m.getValue(p), q.text) }
		if p.source == sourceJSON && p.text != s.FreeTextProperty && slices.ContainsFunc(s.content, containsSeparator) {
			return nil, fmt.Errorf("the property %s contains the separator of the signed values", p.text)
		}
	}
	body, err := json.Marshal(object, json.Deterministic(true))
	if err != nil {
		return nil, errors.New("a property of the event has duplicate names")
	}
	return body, nil
}

// computeDigest returns the SHA-256 digest of the signed part of m's body. It excludes
// the timestamp, which changes on a redelivery.
func (s *Scheme) computeDigest(m *message) string {
	digest := sha256.New()
	if s.signsBody {
		digest.Write(m.body)
	} else {
		s.content.writeExpansion(digest, &message{properties: m.properties})
	}
	return hex.EncodeToString(digest.Sum(nil))
}
