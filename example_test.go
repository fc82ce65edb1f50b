package outguard_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

// postForm is a stub of an SDK method.
func postForm(ctx context.Context, client *http.Client, url string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("amount=1000"))
	if err != nil {
		return "", err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d", resp.StatusCode)
	}
	return string(body), err
}

// startLossyProvider starts a provider that prints each request's key and drops
// its first response.
func startLossyProvider() *httptest.Server {
	first := make(chan struct{}, 1)
	first <- struct{}{}
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Printf("provider received the key %q\n", r.Header.Get("Idempotency-Key"))
		select {
		case <-first:
			panic(http.ErrAbortHandler)
		default:
			_, _ = io.WriteString(w, "paid")
		}
	}))
}

func ExampleKeyed() {
	ctx, provider := context.Background(), startLossyProvider()
	defer provider.Close()

	sys, err := outguard.NewSystem("stripe", outguard.Config{
		Systems: map[string]outguard.Settings{"stripe": {Provider: "stripe"}},
	})
	if err != nil {
		log.Print(err)
		return
	}
	defer sys.Close()

	receipt, err := outguard.Keyed(ctx, sys, "order-7", func(ctx outguard.KeyedContext) (string, error) {
		return postForm(ctx, sys.HTTPClient(), provider.URL+"/v1/charges")
	})
	fmt.Println(receipt, err)
	// Output:
	// provider received the key "order-7"
	// provider received the key "order-7"
	// paid <nil>
}

func ExampleOnce() {
	ctx, provider := context.Background(), startLossyProvider()
	defer provider.Close()
	sys, _ := outguard.NewSystem("bank", outguard.Config{})
	defer sys.Close()

	_, err := outguard.Once(ctx, sys, func(ctx outguard.OnceContext) (string, error) {
		return postForm(ctx, sys.HTTPClient(), provider.URL+"/refunds")
	})
	if err != nil {
		switch fault.OutcomeOf(err) {
		case fault.NotApplied:
			fmt.Println("the refund was not applied; it is safe to retry")
		case fault.Applied:
			fmt.Println("the refund was applied, but its response was lost")
		case fault.Unknown:
			fmt.Println("look up the refund before retrying")
		}
	}
	// Output:
	// provider received the key ""
	// look up the refund before retrying
}

func ExampleWatch() {
	sys, _ := outguard.NewSystem("rates", outguard.Config{Defaults: outguard.Settings{Retry: outguard.RetrySettings{Attempts: 1}}})
	defer sys.Close()
	fetchRate := func(outguard.ReadContext) (string, error) { return "", fault.New(fault.Integration, "rates are down") }
	lastRate := func(context.Context, error) (string, error) { return "1.08", nil }

	ctx, report := outguard.Watch(context.Background())
	rate, err := outguard.Read(ctx, sys, fetchRate, outguard.Fallback(lastRate))
	if err == nil && report.Fallback() != nil {
		fmt.Println(rate, "is stale:", report.Fallback())
	}
	// Output: 1.08 is stale: rates are down (no attempts left)
}
