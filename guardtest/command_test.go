package guardtest_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

type Currency string

type Money struct {
	Minor    int64
	Currency Currency
}

type Order struct {
	Key, Note string
	Amount    Money
}

// orderPort is a port whose method is a function, so that each test can define it.
type orderPort struct {
	api        *bankapi.Client
	instanceID string
	cache      sync.Map
	inFlight   singleflight.Group
	send       orderFunc
}

type orderFunc = func(context.Context, *orderPort, Order) (Payment, error)

func (p *orderPort) Send(ctx context.Context, order Order) (Payment, error) {
	if order.Amount.Currency != "EUR" && order.Amount.Currency != "USD" {
		return Payment{}, fault.Invalid("currency", "is not supported")
	}
	return p.send(ctx, p, order)
}

func (p *orderPort) createCharge(ctx context.Context, key string, req bankapi.NewCharge) (Payment, error) {
	return outguard.Keyed(ctx, p.api, key, func(ctx outguard.KeyedContext) (Payment, error) { return mapPayment(p.api.CreateCharge(ctx, req)) })
}

func newCharge(order Order) bankapi.NewCharge {
	return bankapi.NewCharge{Amount: order.Amount.Minor, Currency: new(string(order.Amount.Currency)), Note: &order.Note}
}

var orderCalls = guardtest.Calls[*orderPort]{
	"Send": func(ctx context.Context, p *orderPort) (any, error) {
		return p.Send(ctx, Order{Key: "order-1", Note: "tea", Amount: Money{2500, "EUR"}})
	},
}

func newOrderBuilder(send orderFunc) func(*guardtest.Provider) (*orderPort, error) {
	return func(p *guardtest.Provider) (*orderPort, error) {
		api, err := bankapi.New(p.Config(), bankapi.Credentials{Token: token})
		return &orderPort{api: api, instanceID: rand.Text(), send: send}, err
	}
}

func newSendWithKey(getKey func(*orderPort, Order) string) orderFunc {
	return func(ctx context.Context, p *orderPort, order Order) (Payment, error) {
		return p.createCharge(ctx, getKey(p, order), newCharge(order))
	}
}

func newSendWithRequest(modify func(*orderPort, *bankapi.NewCharge)) orderFunc {
	return func(ctx context.Context, p *orderPort, order Order) (Payment, error) {
		req := newCharge(order)
		modify(p, &req)
		return p.createCharge(ctx, order.Key, req)
	}
}

func hashText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

type brokenOrderCase struct {
	name    string
	send    orderFunc
	message string
}

func assertEachFails(t *testing.T, cases []brokenOrderCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			assertFailure(t, guardtest.CollectFailures(t, newOrderBuilder(c.send), orderCalls), c.message)
		})
	}
}

func assertEachPasses(t *testing.T, cases map[string]orderFunc) {
	for name, send := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			guardtest.Drill(t, newOrderBuilder(send), orderCalls)
		})
	}
}

func TestBrokenKeysAndRequests(t *testing.T) {
	const restarted, merged = "repeated its command on a new adapter", "differ only in argument 1.Key made one write"
	assertEachFails(t, []brokenOrderCase{
		{"a key with the instance's id", newSendWithKey(func(p *orderPort, o Order) string { return p.instanceID + o.Key }), restarted},
		{"a random key kept in memory", newSendWithKey(func(p *orderPort, o Order) string {
			key, _ := p.cache.LoadOrStore(o.Key, rand.Text())
			return key.(string)
		}), restarted},
		{"a payload with the instance's id", newSendWithRequest(func(p *orderPort, req *bankapi.NewCharge) { req.Note = &p.instanceID }), "a known key and a different payload"},
		{"a constant key", newSendWithKey(func(*orderPort, Order) string { return "charge" }), merged},
		{"a hash of the payload as the key", newSendWithKey(func(_ *orderPort, o Order) string { return hashText(fmt.Sprint(o.Amount, o.Note)) }), merged},
		{"a truncated key", newSendWithKey(func(_ *orderPort, o Order) string { return o.Key[:min(len(o.Key), 64)] }), merged},
		{"a key in lower case", newSendWithKey(func(_ *orderPort, o Order) string { return strings.ToLower(o.Key) }), merged},
		{"a key with the date", newSendWithKey(func(_ *orderPort, o Order) string { return o.Key + time.Now().Format(time.DateOnly) }), "contains today's date"},
		{"a key with the hour", newSendWithKey(func(_ *orderPort, o Order) string { return o.Key + ":" + strconv.FormatInt(startTime.Unix()/3600, 10) }), "contains the current time"},
		{"a key hashed with the date", newSendWithKey(func(_ *orderPort, o Order) string { return hashText(o.Key + time.Now().UTC().Format(time.DateOnly)) }), "the key depends on the clock"},
		{"a key hashed with the process id", newSendWithKey(func(_ *orderPort, o Order) string { return hashText(fmt.Sprint(o.Key, os.Getpid())) }), "depends on the process"},
		{"a payload with the process id", newSendWithRequest(func(_ *orderPort, req *bankapi.NewCharge) { req.SentAt = new(int64(os.Getpid())) }), "contains the process id or the pod name"},
		{"a payload with the month", newSendWithRequest(func(_ *orderPort, req *bankapi.NewCharge) { req.Note = new(time.Now().Format("January 2006")) }), "the payload depends on the clock"},
		{"a payload with the date", newSendWithRequest(func(_ *orderPort, req *bankapi.NewCharge) { req.Note = new(time.Now().Format(time.DateOnly)) }), "on another day"},
		{"a key ignored under Once", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			return outguard.Once(ctx, p.api, func(ctx outguard.OnceContext) (Payment, error) {
				return mapPayment(p.api.CreateCharge(ctx, newCharge(o)))
			})
		}, "was sent with a generated one"},
		{"a command marked as done before it is sent", func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			if _, isDone := p.cache.LoadOrStore(o.Key, true); isDone {
				return Payment{Status: "paid"}, nil
			}
			return p.createCharge(ctx, o.Key, newCharge(o))
		}, "sent no request and the ledger is empty"},
		{"an amount converted through a float", newSendWithRequest(func(_ *orderPort, req *bankapi.NewCharge) {
			req.Amount = int64(float64(float64(req.Amount)/100) * 100)
		}), "the same payload for 1998 and 1999"},
		{"a constant currency", newSendWithRequest(func(_ *orderPort, req *bankapi.NewCharge) { req.Currency = new("EUR") }), "the same payload for EUR and USD"},
	})
}

var startTime = time.Now()

func TestCorrectKeysPass(t *testing.T) {
	assertEachPasses(t, map[string]orderFunc{
		"a hashed key": newSendWithKey(func(_ *orderPort, o Order) string { return hashText("charge:" + o.Key) }),
		"a cache of successes": func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
			if payment, found := p.cache.Load(o); found && ctx.Err() == nil {
				return payment.(Payment), nil
			}
			payment, err := p.createCharge(ctx, "charge-"+o.Key, newCharge(o))
			if err == nil {
				p.cache.Store(o, payment)
			}
			return payment, err
		},
	})
}

func TestStoredResultsPass(t *testing.T) {
	t.Parallel()
	var databases sync.Map // by provider
	guardtest.Drill(t, func(p *guardtest.Provider) (*orderPort, error) {
		stored, _ := databases.LoadOrStore(p, new(sync.Map))
		database := stored.(*sync.Map)
		return newOrderBuilder(func(ctx context.Context, port *orderPort, o Order) (Payment, error) {
			if payment, found := database.Load(o.Key); found {
				return payment.(Payment), nil
			}
			payment, err := port.createCharge(ctx, o.Key, newCharge(o))
			if err == nil {
				database.Store(o.Key, payment)
			}
			return payment, err
		})(p)
	}, orderCalls)
}

// Neither a stored key nor a child process that crashes is a violation.
func TestStoredKeyAndWorkerPass(t *testing.T) {
	t.Parallel()
	var databases sync.Map // by provider
	jobs := make(chan func())
	defer close(jobs)
	go func() {
		for job := range jobs {
			job()
		}
	}()
	build := func(p *guardtest.Provider) (*orderPort, error) {
		database, _ := databases.LoadOrStore(p, new(sync.Map))
		return newOrderBuilder(newSendWithKey(func(_ *orderPort, o Order) string {
			keys := make(chan any, 1) // a fatal error in a synctest bubble, because the worker is outside it
			jobs <- func() {
				key, _ := database.(*sync.Map).LoadOrStore(o.Key, rand.Text())
				keys <- key
			}
			return (<-keys).(string)
		}))(p)
	}
	guardtest.Drill(t, build, orderCalls)
}

// positionalPort takes its key as an argument, which has no name at run time.
type positionalPort struct {
	adapter *Adapter
	getKey  func(key string, amount int64) string
}

func (p positionalPort) Pay(ctx context.Context, key string, amount int64) (Payment, error) {
	return p.adapter.Pay(ctx, PayCommand{p.getKey(key, amount), amount})
}

func TestIgnoredKeyArgumentIsReported(t *testing.T) {
	build := func(p *guardtest.Provider) (positionalPort, error) {
		adapter, err := New(p.Config(), token)
		return positionalPort{adapter, func(_ string, amount int64) string { return hashText(fmt.Sprint(amount)) }}, err
	}
	calls := guardtest.Calls[positionalPort]{"Pay": func(ctx context.Context, p positionalPort) (any, error) { return p.Pay(ctx, "order-1", 1999) }}
	assertFailure(t, guardtest.CollectFailures(t, build, calls), "differ only in argument 1 made one write")
}

func TestGetKeyVariesTheKeyOfAClosure(t *testing.T) {
	pay := func(ctx context.Context, f fixture) (any, error) {
		return f.adapter.Pay(ctx, PayCommand{Key: guardtest.GetKey(ctx)[:3], Amount: 1999})
	}
	assertFailure(t, guardtest.CollectFailures(t, newFixture, guardtest.Calls[fixture]{"Pay": pay}), "differ only in guardtest.GetKey made one write")
}

func TestSkipScenarioOmitsOneSubtest(t *testing.T) {
	send := newSendWithStatus(404, func(error) (Payment, error) { return Payment{}, nil })
	if actual := guardtest.CollectFailures(t, newOrderBuilder(send), orderCalls, guardtest.SkipScenario("Send/createCharge/status_404")); actual != "" {
		t.Error(actual)
	}
}

func hasStatus(err error, status int) bool {
	statusErr, ok := errors.AsType[*outguard.StatusError](err)
	return ok && statusErr.Status == status
}

// newSendWithNote returns a method that applies modify only to an order with a note.
func newSendWithNote(modify func(*orderPort, *Order)) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		if o.Note != "" {
			modify(p, &o)
		}
		return p.createCharge(ctx, o.Key, newCharge(o))
	}
}

func TestOptionalFieldsAreSet(t *testing.T) {
	t.Parallel()
	calls := guardtest.Calls[*orderPort]{"Send": func(ctx context.Context, p *orderPort) (any, error) {
		return p.Send(ctx, Order{Key: "order-1", Amount: Money{2500, "EUR"}})
	}}
	collectFailures := func(modify func(*orderPort, *Order)) string {
		return guardtest.CollectFailures(t, newOrderBuilder(newSendWithNote(modify)), calls)
	}
	assertFailure(t, collectFailures(func(_ *orderPort, o *Order) { o.Note += rand.Text() }), "if argument 1.Note is set, createCharge is sent with a known key")
	assertFailure(t, collectFailures(func(p *orderPort, o *Order) { o.Key += p.instanceID }), "applies createCharge again with another key")
	if actual := collectFailures(func(_ *orderPort, o *Order) { o.Key, o.Note = hashText(o.Key), "shop: "+o.Note }); actual != "" {
		t.Error(actual)
	}
}

// newSharedPayout returns a method whose concurrent calls with the same group share one unkeyed write.
func newSharedPayout(getGroup func(Order) string) orderFunc {
	return func(ctx context.Context, p *orderPort, o Order) (Payment, error) {
		result, err, _ := p.inFlight.Do(getGroup(o), func() (any, error) {
			return outguard.Once(ctx, p.api, func(ctx outguard.OnceContext) (Payment, error) {
				payout, err := p.api.CreatePayout(ctx, bankapi.CreatePayoutRequest{Reference: o.Key + string(o.Amount.Currency), Amount: o.Amount.Minor})
				if err != nil {
					return Payment{}, err
				}
				return Payment{payout.ID, string(payout.Status), payout.Amount}, nil
			})
		})
		return result.(Payment), err
	}
}

func TestConcurrentCommands(t *testing.T) {
	build := newOrderBuilder(newSharedPayout(func(o Order) string { return o.Note }))
	assertFailure(t, guardtest.CollectFailures(t, build, orderCalls, guardtest.SkipScenario("Send/commands/two_keys")), "both succeeded, but createPayout was applied once")
	assertEachPasses(t, map[string]orderFunc{"a call shared by equal orders": newSharedPayout(func(o Order) string { return fmt.Sprint(o) })})
}
