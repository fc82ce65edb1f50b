package signature

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"
	"strconv"
	"time"
)

// SignEvent returns the header and the body with which a provider sends event to url,
// signed with the first key. It adds the event's id and type at the scheme's locations,
// unless the body has them. A body that needs no addition is sent unchanged.
func (s *Scheme) SignEvent(event Event, url string, now time.Time) (http.Header, []byte, error) {
	m := &message{header: http.Header{"Content-Type": {"application/json"}}, body: event.Body, url: url, timestamp: strconv.FormatInt(now.Unix(), 10)}
	if err := s.setLabel(m, s.eventID, event.ID); err != nil {
		return nil, nil, err
	}
	err := s.setLabel(m, s.eventType, event.Type)
	if err == nil {
		m.properties, err = ReadProperties(m.body, s.paths...)
	}
	if err != nil {
		return nil, nil, err
	}
	signature := s.SignaturePrefix + encodings[s.SignatureEncoding].encode(s.computeMAC(s.macPools[0], m))
	if s.hasTimestampElement() {
		signature = s.TimestampPrefix + m.timestamp + s.SignatureSeparator + signature
	} else if s.TimestampHeader != "" {
		m.header.Set(s.TimestampHeader, m.timestamp)
	}
	if s.SignatureHeader != "" {
		m.header.Set(s.SignatureHeader, signature)
		return m.header, m.body, nil
	}
	body, err := insertProperty(m.body, s.SignatureProperty, signature)
	if err == nil && s.ItemProperty != "" {
		body, err = insertProperty([]byte("{}"), s.ItemProperty, jsontext.Value(body))
	}
	if err == nil && s.BatchProperty != "" {
		body, err = insertProperty([]byte("{}"), s.BatchProperty, []jsontext.Value{body})
	}
	return m.header, body, err
}

// setLabel stores value at the first placeholder of t, unless that already has a value.
func (s *Scheme) setLabel(m *message, t template, value string) error {
	for _, p := range t {
		switch {
		case value == "":
		case p.source == sourceHeader:
			m.header.Set(p.text, value)
			return nil
		case p.source == sourceJSON:
			properties, err := ReadProperties(m.body, p.text)
			if err == nil && properties.GetText(p.text) == "" {
				m.body, err = insertProperty(m.body, p.text, value)
			}
			return err
		}
	}
	return nil
}

// insertProperty returns the JSON object data with value at the dotted path. Other values keep their text.
func insertProperty(data []byte, path string, value any) ([]byte, error) {
	object, err := DecodeObject(data)
	if err != nil {
		return nil, err
	}
	SetProperty(object, path, value)
	return json.Marshal(object, json.Deterministic(true))
}

// DecodeObject decodes a JSON object for [SetProperty]. Numbers keep their text.
func DecodeObject(data []byte) (map[string]any, error) {
	var values map[string]jsontext.Value
	if json.Unmarshal(data, &values) != nil || values == nil {
		return nil, errNotObject
	}
	object := make(map[string]any, len(values))
	for name, value := range values {
		if object[name] = value; value.Kind() == '{' {
			object[name], _ = DecodeObject(value) // validated above
		}
	}
	return object, nil
}
