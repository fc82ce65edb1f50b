package codec_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/outguard-dev/outguard/wire"
	"github.com/outguard-dev/outguard/wire/internal/codec"
)

type source struct {
	Card    *amount
	Code    *string
	Unknown json.RawMessage `wire:"unknown"`
}

type record struct {
	Text   *string           `json:"text,omitzero"`
	Count  *int32            `json:"count,omitzero"`
	Price  *json.Number      `json:"price,omitzero"`
	Paid   *bool             `json:"paid,omitzero"`
	At     *time.Time        `json:"at,omitzero"`
	On     *wire.Date        `json:"on,omitzero"`
	Amount *amount           `json:"amount,omitzero"`
	Counts []int64           `json:"counts,omitzero"`
	Limits map[string]int64  `json:"limits,omitzero"`
	Labels map[string]string `json:"labels,omitzero"`
	Source *source           `json:"source,omitzero"`
}

func TestDeviationIsAcceptedOnlyWithOneMeaning(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for properties, expected := range map[string]string{
		`"text":12.50,"count":" +007 ","price":"-0.10","paid":"True"`:         `{"text":"12.50","count":7,"price":-0.10,"paid":true}`,
		`"count":"12.0","paid":0,"counts":["1",2]`:                            `{"count":12,"paid":false,"counts":[1,2]}`,
		`"count":"","price":"","paid":"","at":"0000-00-00 00:00:00","on":""`:  `{}`,
		`"text":[],"amount":[],"counts":{},"labels":[],"limits":""`:           `{}`,
		`"limits":{"a":"","b":"2"}`:                                           `{"limits":{"b":2}}`,
		`"at":"2031-04-05 06:07:08.5 +0300","on":"2031-04-05T00:00:00-08:00"`: `{"at":"2031-04-05T06:07:08.5+03:00","on":"2031-04-05"}`,
		`"at":"2031-04-05 06:07:08 UTC","on":"2031-04-05 06:07"`:              `{"at":"2031-04-05T06:07:08Z","on":"2031-04-05"}`,
		`"at":"2031-01-05"`:                       `{"at":"2031-01-05T00:00:00+01:00"}`,
		`"at":"2031-10-26T03:00"`:                 `{"at":"2031-10-26T03:00:00+01:00"}`,
		`"source":{"value":"5","currency":"EUR"}`: `{"source":{"value":5,"currency":"EUR"}}`,

		`"at":"2031-10-26T02:30"`:               "at is a local time that time_zone skips or repeats",
		`"at":"2031-03-30T02:30"`:               "at is a local time that time_zone skips or repeats",
		`"at":1933135628`:                       "at is not an RFC 3339 date-time; if the provider's format differs",
		`"on":"05/04/2031"`:                     "on is not an RFC 3339 date",
		`"price":"1,500"`:                       "price is not a number",
		`"count":"0x10"`:                        "count is not an integer",
		`"count":"4294967296"`:                  "count is not an integer of 32 bits",
		`"paid":2`:                              "paid is not a boolean",
		`"text":false`:                          "text is not a string",
		`"counts":[""]`:                         "counts[0] is not an integer",
		`"amount":{}`:                           "amount.value is required",
		`"amount":{"value":"","currency":"EU"}`: "amount.value is not an integer",
		"\"labels\":{\"a\":\"\xff\"}":           "labels[*] is not valid UTF-8",
	} {
		var decoded record
		actual := ""
		if err := new(codec.Arena).Decode([]byte("{"+properties+"}"), &decoded, codec.Options{Zone: berlin}); err != nil {
			actual = err.Error()
		} else {
			encoded, _ := codec.EncodeJSON(reflect.ValueOf(decoded), codec.Plain, nil)
			actual = string(encoded)
		}
		if !strings.HasPrefix(actual, expected) {
			t.Errorf("%s: actual %s, expected %s", properties, actual, expected)
		}
	}
}

// largeInputs decode inputs whose values are far larger than their text.
var largeInputs = map[string]func(itemCount int, opts codec.Options) error{
	"objects": newListDecoder[record](`{}`),
	"tokens":  newListDecoder[json.RawMessage](`[0,0,0,0,0,0,0,0]`),
	"maps":    newListDecoder[map[string]string](`{"a":""}`),
	"unions":  newListDecoder[record](`{"source":{"value":1,"currency":""}}`),
	"XML": func(itemCount int, opts codec.Options) error {
		root, err := codec.ParseXML([]byte("<a>"+strings.Repeat("<b/>", itemCount)+"</a>"), &opts)
		if err != nil {
			return err
		}
		return root.Decode(new([]record), opts)
	},
	"XML attributes": func(itemCount int, opts codec.Options) error {
		_, err := codec.ParseXML([]byte("<a>"+strings.Repeat(`<b c="" d=""/>`, itemCount)+"</a>"), &opts)
		return err
	},
}

func newListDecoder[Item any](item string) func(int, codec.Options) error {
	return func(itemCount int, opts codec.Options) error {
		return new(codec.Arena).Decode([]byte("["+strings.Repeat(item+",", itemCount)+item+"]"), new([]Item), opts)
	}
}

func TestDecodingStopsAtMemoryLimit(t *testing.T) {
	const maxMemory, itemCount = 8 << 20, 100_000
	for name, decodeInput := range largeInputs {
		if err := decodeInput(100, codec.Options{MaxMemory: maxMemory}); err != nil {
			t.Errorf("%s: a small input: %v", name, err)
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := decodeInput(itemCount, codec.Options{MaxMemory: maxMemory})
		runtime.ReadMemStats(&after)
		// The total includes the input, and slices that were replaced by larger ones.
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, codec.ErrMemoryLimit) || allocated > 4*maxMemory {
			t.Errorf("%s: actual %v after allocating %d bytes, expected ErrMemoryLimit", name, err, allocated)
		}
	}
}

// expiringContext ends at the given call of Err, so that it ends in a known stage of decoding.
type expiringContext struct {
	context.Context
	remainingChecks int
}

func (c *expiringContext) Err() error {
	if c.remainingChecks--; c.remainingChecks < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestDecodingStopsAtDeadlineInEveryStage(t *testing.T) {
	const itemCount, manyChecks = 20_000, 1000
	for name, decodeInput := range largeInputs {
		if err := decodeInput(10, codec.Options{Context: &expiringContext{}}); err != nil {
			t.Errorf("%s: actual %v, expected a small input to be decoded after the deadline", name, err)
		}
		counter := &expiringContext{remainingChecks: manyChecks}
		if err := decodeInput(itemCount, codec.Options{Context: counter}); err != nil {
			t.Fatal(name, err)
		}
		for _, checkCount := range []int{0, (manyChecks - counter.remainingChecks) * 2 / 3} {
			if err := decodeInput(itemCount, codec.Options{Context: &expiringContext{remainingChecks: checkCount}}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: actual %v after %d checks, expected DeadlineExceeded", name, err, checkCount)
			}
		}
	}
}
