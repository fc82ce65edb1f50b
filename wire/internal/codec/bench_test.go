package codec_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	jsonv2 "encoding/json/v2"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

type amount struct {
	Value    int64  `json:"value"`
	Currency string `json:"currency"`
}

type order struct {
	ID       string            `json:"id"`
	Amount   amount            `json:"amount"`
	Status   *string           `json:"status,omitzero"`
	Note     *string           `json:"note,omitzero"`
	Paid     *bool             `json:"paid,omitzero"`
	Created  *time.Time        `json:"created,omitzero"`
	Tags     []string          `json:"tags,omitzero"`
	Parts    []amount          `json:"parts,omitzero"`
	Metadata map[string]string `json:"metadata,omitzero"`
}

// buildOrdersJSON returns a JSON array of about 100 KB.
func buildOrdersJSON() []byte {
	items := make([]string, 300)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":"ord_%016d","amount":{"value":%d,"currency":"EUR"},"status":"authorised",`+
			`"note":"Two tickets for the evening show, row %d","paid":true,"created":"2031-03-09T04:05:06Z","tags":["web","gift"],`+
			`"parts":[{"value":700,"currency":"EUR"},{"value":300,"currency":"EUR"}],"metadata":{"cart":"c-%d"}}`, i, i*100, i, i)
	}
	return []byte("[" + strings.Join(items, ",") + "]")
}

func BenchmarkDecode(b *testing.B) {
	data := buildOrdersJSON()
	for _, decoder := range []struct {
		name   string
		decode func([]byte, any) error
	}{
		{"wire", func(data []byte, v any) error { return codec.Decode(data, v, codec.Wire) }},
		{"json", json.Unmarshal},
		{"jsonv2", func(data []byte, v any) error { return jsonv2.Unmarshal(data, v) }},
	} {
		b.Run(decoder.name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if err := decoder.decode(data, new([]order)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	var list []order
	if err := json.Unmarshal(buildOrdersJSON(), &list); err != nil {
		b.Fatal(err)
	}
	for _, encoder := range []struct {
		name   string
		encode func(any) ([]byte, error)
	}{
		{"wire", func(v any) ([]byte, error) { return codec.EncodeJSON(reflect.ValueOf(v), codec.Wire, nil) }},
		{"json", json.Marshal},
	} {
		b.Run(encoder.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := encoder.encode(&list); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
