package codec_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/outguard-dev/outguard/wire/internal/codec"
)

var anyOrder = rapid.Custom(func(t *rapid.T) order {
	money := rapid.Make[amount]()
	return order{
		ID:       rapid.String().Draw(t, "id"),
		Amount:   money.Draw(t, "amount"),
		Note:     rapid.Ptr(rapid.String(), true).Draw(t, "note"),
		Paid:     rapid.Ptr(rapid.Bool(), true).Draw(t, "paid"),
		Created:  new(time.Unix(0, rapid.Int64().Draw(t, "created")).UTC()),
		Tags:     rapid.SliceOf(rapid.String()).Draw(t, "tags"),
		Parts:    rapid.SliceOf(money).Draw(t, "parts"),
		Metadata: rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "metadata"),
	}
})

func TestMatchesEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := anyOrder.Draw(t, "order")
		var decoded, roundTripped order
		baselineJSON, _ := json.MarshalIndent(expected, "", "\t")
		if err := codec.Decode(baselineJSON, &decoded, codec.Wire); err != nil {
			t.Fatal(err)
		}
		actualJSON, err := codec.EncodeJSON(reflect.ValueOf(expected), codec.Wire, nil)
		if err == nil {
			err = json.Unmarshal(actualJSON, &roundTripped)
		}
		if diff := cmp.Diff(expected, decoded) + cmp.Diff(expected, roundTripped); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{` [ "a" , "\u00e9\\" ] `, "[\"\xff\"]", `["\ud800"]`, `["a",]`, `[] 1`, `{"a":[-0.1e2]}`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := codec.Decode(data, new(json.RawMessage), codec.Plain)
		if len(data) > 1000 || len(data) > 0 && data[0] == 0xef {
			return // the nesting limit and byte order mark handling differ by design
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("%q: actual %v", data, err)
		}
		var actual, expected []string
		if err := codec.Decode(data, &actual, codec.Plain); (err == nil) != (json.Unmarshal(data, &expected) == nil) || err == nil && !cmp.Equal(actual, expected) {
			t.Fatalf("%q: actual %q, %v, expected %q", data, actual, err, expected)
		}
		_ = codec.Decode(data, new(parcel), codec.Wire)
	})
}

// parcel has its own properties and a choice whose variants declare some of the same ones.
type parcel struct {
	Grams  int64             `json:"grams"`
	Serial *string           `json:"serial,omitzero" wire:"readonly"`
	To     *city             `json:"to,omitzero"`
	Choice route             `json:"-" wire:"choice"`
	Extra  map[string]string `json:"-" wire:"extra"`
}

type route struct {
	Door    *door
	Again   *route
	Unknown json.RawMessage `wire:"unknown"`
}

type door struct {
	Code  string  `json:"code"`
	Grams int64   `json:"grams"`
	To    *street `json:"to,omitzero"`
}

type city struct {
	City string `json:"city"`
}

type street struct {
	Street string `json:"street"`
}

func encodeToString(v any) string {
	data, err := codec.EncodeJSON(reflect.ValueOf(v), codec.Wire, nil)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func TestStructAndChoiceEncodeAsOneObject(t *testing.T) {
	for text, expected := range map[string]string{
		`{"grams":1,"to":{"city":"c","street":"s"},"code":"7","x":"y"}`: `{"grams":1,"to":{"city":"c","street":"s"},"code":"7","x":"y"}`,
		`{"grams":1.0,"serial":"s","locker":"9"}`:                       `{"grams":1,"locker":"9"}`,
	} {
		var p parcel
		if err := codec.Decode([]byte(text), &p, codec.Wire); err != nil || encodeToString(p) != expected {
			t.Errorf("%s: actual %s, %v, expected %s", text, encodeToString(p), err, expected)
		}
	}
	for expected, p := range map[string]parcel{
		`{"grams":2,"code":"7"}`:                  {Choice: route{Door: &door{Code: "7", Grams: 2}}},
		`{"grams":3,"code":"7"}`:                  {Grams: 3, Choice: route{Door: &door{Code: "7"}}},
		"grams is set twice, to different values": {Grams: 3, Choice: route{Door: &door{Grams: 2}}},
	} {
		if actual := encodeToString(p); actual != expected {
			t.Errorf("actual %s, expected %s", actual, expected)
		}
	}
}

func TestTimeFormatsOfOneInstant(t *testing.T) {
	expected := time.Date(2031, 3, 9, 4, 5, 0, 0, time.UTC)
	for _, text := range []string{"2031-03-09t04:05:00z", "2031-03-09 05:05:00+01:00", "2031-03-09T05:05:00.000+0100", "2031-03-09T04:05Z"} {
		var actual time.Time
		if err := codec.Decode([]byte(`"`+text+`"`), &actual, codec.Wire); err != nil || !actual.Equal(expected) {
			t.Errorf("%s: actual %v, %v", text, actual, err)
		}
	}
}

func TestChoiceSelectsVariantThatKeepsAllProperties(t *testing.T) {
	type (
		one struct {
			ID *string `json:"id,omitzero"`
		}
		many struct {
			IDs []string `json:"ids,omitzero"`
		}
		fast struct {
			Hours *int64 `json:"hours,omitzero"`
		}
		slow struct {
			Days *int64 `json:"days,omitzero"`
		}
		quote struct {
			Grams int64 `json:"grams"`
			By    struct {
				One     *one
				Many    *many
				Unknown json.RawMessage `wire:"unknown"`
			} `json:"-" wire:"choice"`
			Speed struct {
				Fast    *fast
				Slow    *slow
				Unknown json.RawMessage `wire:"unknown,anyof"`
			} `json:"-" wire:"choice"`
		}
	)
	for _, text := range []string{`{"grams":1,"ids":["a"],"days":2}`, `{"grams":1,"days":2}`, `{"grams":1,"id":"a","hours":3,"days":2}`} {
		var q quote
		if err := codec.Decode([]byte(text), &q, codec.Wire); err != nil || q.By.Unknown != nil || q.Speed.Unknown != nil {
			t.Fatalf("%s gave %+v, %v", text, q, err)
		}
		if actual := encodeToString(q); actual != text {
			t.Errorf("%s became %s", text, actual)
		}
	}
}
