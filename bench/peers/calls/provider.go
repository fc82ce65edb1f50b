package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

// provider creates the server side of a workload.
type provider func() scenario

type scenario struct {
	handler  http.HandlerFunc
	payload  []byte // the body that the client must send
	expected int    // the result that the client must compute from the response
}

// client prepares a call that returns a number from its response, usually the count of its items.
type client func(url string, payload []byte) (call, error)

type call func(context.Context) (int, error)

func (p provider) newRow(name string, actual, baseline client) measure.Row {
	return measure.Row{Name: name, Actual: p.newSetupFunc(actual), Baseline: p.newSetupFunc(baseline)}
}

func (p provider) newSetupFunc(c client) measure.SetupFunc {
	return func(ctx context.Context) (measure.Operation, error) {
		j := p()
		server := httptest.NewServer(j.handler)
		context.AfterFunc(ctx, server.Close)
		callAPI, err := c(server.URL, j.payload)
		return func(ctx context.Context) error {
			actual, err := callAPI(ctx)
			if err == nil && actual != j.expected {
				return fmt.Errorf("the client returned %d, expected %d", actual, j.expected)
			}
			return err
		}, err
	}
}

func newResponseScenario(mediaType, text string, expected int) scenario {
	body := []byte(text)
	return scenario{expected: expected, handler: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}}
}

// newSinkScenario responds with 400 to a request body that is shorter than payload.
func newSinkScenario(payload []byte) scenario {
	return scenario{payload: payload, handler: func(w http.ResponseWriter, r *http.Request) {
		if n, _ := io.Copy(io.Discard, r.Body); n < int64(len(payload)) {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}}
}

func joinItems(itemCount int, separator string, formatItem func(i int) string) string {
	items := make([]string, itemCount)
	for i := range items {
		items[i] = formatItem(i)
	}
	return strings.Join(items, separator)
}

// formatOrder returns order i as JSON. One note in four contains an escape or a non-ASCII letter.
func formatOrder(i int) string {
	note := "Two tickets for the evening show"
	switch i % 8 {
	case 1:
		note = `Two tickets for \"The Seagull\"`
	case 5:
		note = "Two seats at the matinée"
	}
	return fmt.Sprintf(`{"id":"ord_%016d","amount":{"value":%d,"currency":"EUR"},"status":"authorised",`+
		`"note":"%s, row %d","paid":true,"created":"2031-03-09T04:05:06Z","tags":["web","gift"],`+
		`"parts":[{"value":700,"currency":"EUR"},{"value":300,"currency":"EUR"}],"metadata":{"cart":"c-%d"}}`, i, i*100, note, i, i)
}

func formatPage(orderCount int) string {
	return `{"data":[` + joinItems(orderCount, ",", formatOrder) + "]}"
}

func newOrderPage(orderCount int) provider {
	return func() scenario { return newResponseScenario("application/json", formatPage(orderCount), orderCount) }
}

func newOrderSink(orderCount int) provider {
	return func() scenario { return newSinkScenario([]byte(formatPage(orderCount))) }
}

func newFileSink(size int) provider {
	return func() scenario {
		file := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(file) // it never fails
		return newSinkScenario(file)
	}
}

const chargeForm = `{"amount":1999,"currency":"eur","customer":"cus_0001","description":"Two tickets & a programme",` +
	`"capture":true,"expand":["customer","invoice"]}`

func newFormSink() scenario {
	j := newSinkScenario([]byte("amount=1999&currency=eur&customer=cus_0001&description=Two+tickets+%26+a+programme&capture=true"))
	j.payload = []byte(chargeForm)
	return j
}

// newVariantList alternates two variants. A client counts the items of the first variant.
func newVariantList(first, second string) scenario {
	formatItem := func(i int) string { return fmt.Sprintf([...]string{first, second}[i%2], i) }
	return newResponseScenario("application/json", "["+joinItems(variantCount, ",", formatItem)+"]", variantCount/2)
}

func newMethodList() scenario {
	return newVariantList(`{"type":"card","last4":"%04d","year":2031,"holder":"A. Cardholder"}`,
		`{"type":"account","iban":"NL00BANK%010d","holder":"An Account Holder"}`)
}

func newPayeeList() scenario {
	return newVariantList(`{"id":"per_%08d","surname":"Cardholder","country":"NL"}`, `{"id":"com_%08d","registration":"12345678","country":"DE"}`)
}

func newEventStream() scenario {
	formatEvent := func(i int) string { return fmt.Sprintf("id: %d\nevent: changed\ndata: %s\n\n", i, formatOrder(i)) }
	return newResponseScenario("text/event-stream", joinItems(eventCount, "", formatEvent), eventCount)
}

func countItems[T any](items []T, matches func(*T) bool) (matchCount int) {
	for i := range items {
		if matches(&items[i]) {
			matchCount++
		}
	}
	return matchCount
}
