package guardtest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

// newPayWithMapper returns Pay with mapper in place of mapPayment.
func newPayWithMapper(mapper func(*bankapi.Charge, error) (Payment, error)) methodFunc {
	return func(ctx context.Context, f fixture) (any, error) {
		return outguard.Keyed(ctx, f.adapter.api, cmd.Key, func(ctx outguard.KeyedContext) (Payment, error) {
			return mapper(f.adapter.api.CreateCharge(ctx, bankapi.NewCharge{Amount: cmd.Amount}))
		})
	}
}

// newPayWithErrorMapper returns Pay with mapError applied to its error.
func newPayWithErrorMapper(mapError func(error) error) methodFunc {
	return func(ctx context.Context, f fixture) (any, error) {
		p, err := f.adapter.Pay(ctx, cmd)
		if err != nil {
			err = mapError(err)
		}
		return p, err
	}
}

func postRefund(ctx context.Context, client *http.Client, url string) (any, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/charges/ch_1/refunds", nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	return nil, resp.Body.Close()
}

func assertFailure(t *testing.T, actual string, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "\nsuggested fix: ") {
		if !strings.Contains(actual, part) {
			t.Fatalf("the report does not contain %q:\n%s", part, actual)
		}
	}
	if strings.Contains(actual, token) {
		t.Error("the report contains the credential")
	}
	t.Log(actual)
}

func TestBrokenAdapters(t *testing.T) {
	for _, c := range []struct {
		name          string
		method        methodFunc
		message, rule string
	}{
		{"a random key", func(ctx context.Context, f fixture) (any, error) {
			return outguard.Keyed(ctx, f.adapter.api, rand.Text(), f.adapter.newChargeFunc(cmd))
		}, "createCharge was applied 2 times, expected 1: the caller repeated", "take the key from the command"},

		{"a loop around Once", func(ctx context.Context, f fixture) (_ any, err error) {
			for range 3 {
				if err = f.adapter.Refund(ctx, "ch_1"); err == nil || fault.KindOf(err) != fault.Integration {
					break
				}
			}
			return nil, err
		}, "createRefund was applied 2 times, expected 1: one call sent it again", "remove the loop"},

		{"an ignored error", newPayWithErrorMapper(func(error) error { return nil }),
			"returned no error, but createCharge is not in the ledger", "never returned as an unmarked success"},

		{"an ignored read error", func(ctx context.Context, f fixture) (any, error) {
			p, _ := f.adapter.Find(ctx, "ch_1")
			return p, nil
		}, "returned no error, but no connection was made", "never returned as an unmarked success"},

		{"an ignored unreadable response", func(ctx context.Context, f fixture) (any, error) {
			p, err := f.adapter.Pay(ctx, cmd)
			if fault.OutcomeOf(err) == fault.Applied {
				err = nil
			}
			return p, err
		}, "no response to createCharge could be read", "never returned as an unmarked success"},

		{"a fallback that reports a zero amount as paid", func(ctx context.Context, f fixture) (any, error) {
			return outguard.Keyed(ctx, f.adapter.api, cmd.Key, f.adapter.newChargeFunc(cmd), newFallback(Payment{Status: "paid"}))
		}, "a fallback's result was returned as an unmarked success", "never reports a write as complete"},

		{"a timestamp built inside the verb", func(ctx context.Context, f fixture) (any, error) {
			return outguard.Keyed(ctx, f.adapter.api, cmd.Key, func(ctx outguard.KeyedContext) (Payment, error) {
				return mapPayment(f.adapter.api.CreateCharge(ctx, bankapi.NewCharge{Amount: 1, SentAt: new(time.Now().Unix())}))
			})
		}, "", "random value"}, // the second may also change between two calls

		{"a timestamp built in the mapper", func(ctx context.Context, f fixture) (any, error) {
			req := bankapi.NewCharge{Amount: 1, SentAt: new(time.Now().Unix())}
			return outguard.Keyed(ctx, f.adapter.api, cmd.Key, func(ctx outguard.KeyedContext) (Payment, error) {
				return mapPayment(f.adapter.api.CreateCharge(ctx, req))
			})
		}, "a known key and a different payload", "from the command alone"},

		{"a plain http.Client", func(ctx context.Context, f fixture) (any, error) {
			return postRefund(ctx, &http.Client{}, f.provider.URL)
		}, "createRefund was not sent by an outguard.System", "System.HTTPClient"},

		{"an error flattened with %v", newPayWithErrorMapper(func(err error) error { return errors.New("pay: " + err.Error()) }),
			"the error's kind is unexpected instead of integration", "wrap it with %w"},

		{"a 4xx mapped outside the verb", newPayWithErrorMapper(func(err error) error {
			if status, ok := errors.AsType[*outguard.StatusError](err); ok && status.Status == http.StatusBadRequest {
				return errDeclined
			}
			return err
		}), "reports that nothing was applied, but the ledger contains createCharge", "map errors inside the verb"},

		{"an unlisted state read as a decline", newPayWithMapper(func(c *bankapi.Charge, err error) (Payment, error) {
			if err == nil && c.State != bankapi.ChargeStatePaid {
				return Payment{}, fault.Refused(errDeclined)
			}
			return mapPayment(c, err)
		}), "fault unlisted-enum", "only for a response that is an explicit rejection"},

		{"a decline inside a 200 read as paid", newPayWithMapper(func(c *bankapi.Charge, err error) (Payment, error) {
			if err != nil {
				return Payment{}, err
			}
			return Payment{c.ID, "paid", c.Amount}, nil
		}), "fault decline", "never returned as an unmarked success"},

		{"a decline with no outcome override", newPayWithMapper(func(c *bankapi.Charge, err error) (Payment, error) {
			if err == nil && c.State == bankapi.ChargeStateDeclined {
				return Payment{}, errDeclined
			}
			return mapPayment(c, err)
		}), "reports that the write was applied, but the ledger is empty", "return fault.Refused"},

		{"a result used before its error", newPayWithMapper(func(c *bankapi.Charge, err error) (Payment, error) {
			return Payment{ID: c.ID}, err
		}), "broken_test.go", "check the error before the result"},

		{"a retry of any error", func(ctx context.Context, f fixture) (any, error) {
			if p, err := f.adapter.Find(ctx, "ch_1"); err == nil {
				return p, nil
			}
			return f.adapter.Find(ctx, "ch_1")
		}, "getCharge was sent again after the provider rejected it", "a rejection is not retried"},

		{"a lookup that accepts any charge", refundOrLookUp, "succeeded based on the response to getCharge", "only if it finds that write"},

		{"a background context", func(_ context.Context, f fixture) (any, error) {
			return f.adapter.Find(context.Background(), "ch_1")
		}, "after its context ended", "pass the method's own context"},

		{"a client built for each call", func(ctx context.Context, f fixture) (any, error) {
			a, _ := New(f.provider.Config(), token)
			return a.Find(ctx, "ch_1")
		}, "each still reached the provider", "build the client once"},

		{"a token in an error", newPayWithErrorMapper(func(err error) error { return fmt.Errorf("pay as %s: %w", token, err) }),
			"pay as [a credential]", "no credential appears in an error"},

		{"a leaked goroutine", func(ctx context.Context, f fixture) (any, error) {
			done := make(chan struct{})
			go func() {
				select {
				case <-done:
				case <-t.Context().Done():
				}
			}()
			p, err := f.adapter.Find(ctx, "ch_1")
			if err != nil {
				return nil, err
			}
			close(done)
			return p, nil
		}, "broken_test.go", "leaks no goroutine"},

		{"a verb left running", func(ctx context.Context, f fixture) (any, error) {
			p, err := f.adapter.Find(ctx, "ch_1")
			if errors.Is(err, context.Canceled) {
				holding := make(chan struct{})
				go outguard.Once(t.Context(), f.adapter.api, func(outguard.OnceContext) (any, error) { //nolint:errcheck // the bug under test
					close(holding)
					<-t.Context().Done()
					return nil, nil
				})
				<-holding
			}
			return p, err
		}, "the bulkhead was full", "releases its bulkhead slot"},

		{"a request that violates the document", func(ctx context.Context, f fixture) (any, error) {
			return f.adapter.Pay(ctx, PayCommand{Key: "k"})
		}, "amount must be at least 1", "correct the mapper"},

		{"a stub", func(context.Context, fixture) (any, error) { return nil, nil }, "sent no request", "each call reaches the provider"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assertFailure(t, guardtest.CollectFailures(t, newFixture, guardtest.Calls[fixture]{"Pay": c.method}), c.message, c.rule)
		})
	}
}

func TestADuplicateReadAsADecline(t *testing.T) {
	build := func(p *guardtest.Provider) (fixture, error) {
		p.HandleRepeat("createCharge", newStateHandler(bankapi.ChargeStateDuplicate))
		return newFixture(p)
	}
	pay := newPayWithMapper(func(c *bankapi.Charge, err error) (Payment, error) {
		if err == nil && c.State == bankapi.ChargeStateDuplicate {
			return Payment{}, fault.Refused(errDeclined)
		}
		return mapPayment(c, err)
	})
	assertFailure(t, guardtest.CollectFailures(t, build, guardtest.Calls[fixture]{"Pay": pay}), "the repeated command was reported as rejected", "fault.InDoubt")
}

func TestInvalidSetupIsReported(t *testing.T) {
	build := func(p *guardtest.Provider) (Gateway, error) { return New(p.Config(), token) }
	assertFailure(t, guardtest.CollectFailures(t, build, guardtest.Calls[Gateway]{"Pay/in euros": nil, "Find": nil}), "no call of Refund, a method of guardtest_test.Gateway")

	calls := guardtest.Calls[fixture]{"Pay": newPayWithMapper(mapPayment)}
	assertFailure(t, guardtest.CollectFailures(t, newFixture, calls, guardtest.Marked(func(Payment) bool { return true })), "guardtest.Marked matches the result")

	misnamed := func(p *guardtest.Provider) (fixture, error) { p.Reply("charge", nil); return newFixture(p) }
	if actual := guardtest.CollectFailures(t, misnamed, calls); !strings.Contains(actual, `no operation is named "charge"`) {
		t.Error(actual)
	}
}

// The document's server is a loopback server that the test starts. It must receive no request.
func TestNothingReachesTheDocumentsServer(t *testing.T) {
	var requests atomic.Int32
	documentServer := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer documentServer.Close()
	dir := t.TempDir()
	settings := "document: bank.yaml\nserver_variables: {origin: " + documentServer.URL + "}\n"
	if err := errors.Join(os.CopyFS(dir, os.DirFS("testdata")), os.WriteFile(filepath.Join(dir, "outguard.yaml"), []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	for name, send := range map[string]methodFunc{
		"the default client": func(context.Context, fixture) (any, error) {
			return postRefund(context.Background(), http.DefaultClient, documentServer.URL)
		},
		"a clone of its transport": func(context.Context, fixture) (any, error) {
			return postRefund(context.Background(), &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}, documentServer.URL)
		},
		"a separate transport": func(ctx context.Context, _ fixture) (any, error) {
			return postRefund(ctx, &http.Client{Transport: &http.Transport{}}, documentServer.URL)
		},
		"another base URL": func(ctx context.Context, f fixture) (any, error) {
			cfg := f.provider.Config()
			cfg.Defaults.BaseURL = documentServer.URL
			a, _ := New(cfg, token)
			return a.Find(ctx, "ch_1")
		},
		"separate settings": func(ctx context.Context, _ fixture) (any, error) {
			a, _ := New(outguard.Config{Defaults: outguard.Settings{BaseURL: documentServer.URL}}, token)
			return a.Find(ctx, "ch_1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			actual := guardtest.CollectFailures(t, newFixture, guardtest.Calls[fixture]{"Pay": send}, guardtest.From(dir))
			assertFailure(t, actual, "the drill blocked", documentServer.Listener.Addr().String())
		})
	}
	if n := requests.Load(); n != 0 {
		t.Errorf("%d requests reached the server", n)
	}
	if _, err := postRefund(t.Context(), http.DefaultClient, documentServer.URL); err != nil {
		t.Errorf("after the drill: %v", err)
	}
}
