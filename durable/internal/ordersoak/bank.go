package main

import (
	_ "embed"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

//go:embed bank.openapi.yaml
var document []byte

// bankNames are the names of the providers, of their routes, and of the operations that charge at them.
var bankNames = [2]string{"keyed", "unkeyed"}

// command is also the body of a charge.
type command struct {
	Order int `json:"order"`
}

// bank is a fake provider, with a lookup by order.
type bank struct {
	name     string
	provider *fake.Provider
	server   *fake.Server

	webhookSenders []*fake.WebhookSender

	mu          sync.Mutex
	isCharged   map[int]bool
	isAmbiguous map[int]bool // a request of the order received one of ambiguousFaults
	faultCounts map[fake.Fault]int
}

func openBank(name, directory string, seed uint64) (*bank, error) {
	path := filepath.Join(directory, "bank.yaml")
	if err := os.WriteFile(path, document, 0o600); err != nil {
		return nil, err
	}
	doc, err := fake.Load(path, parser.Options{})
	if err != nil {
		return nil, err
	}
	b := &bank{name: name, isCharged: map[int]bool{}, isAmbiguous: map[int]bool{}, faultCounts: map[fake.Fault]int{}}
	b.provider = fake.New(doc, fake.Options{Seed: seed, Observe: b.recordExchange, Memory: 1 << 30})
	var rules []fake.Rule
	for _, fault := range fake.Faults {
		rule := fake.Rule{Fault: fault, Rate: 0.01, Delay: 50 * time.Millisecond}
		switch fault {
		case fake.Refuse:
			continue // see startOutage
		case fake.Reject, fake.Decline:
			rule.Operation = name
		case fake.Hang:
			rule.Delay = attemptTimeout + 100*time.Millisecond
		default:
		}
		rules = append(rules, rule)
	}
	decline := func(fake.Request) fake.Response {
		return fake.Response{Body: []byte(`{"status":"paid","declined":true}`), Declined: true}
	}
	if err := errors.Join(b.provider.Handle(name, fake.OnDecline, decline), b.provider.Handle("find", fake.OnRequest, b.findCharge), b.provider.Inject(rules...)); err != nil {
		return nil, err
	}
	b.server, err = fake.Listen(b.provider, "127.0.0.1:0")
	return b, err
}

// startOutage makes the bank fail every request for long enough to open the workers' breakers.
func (b *bank) startOutage(fault fake.Fault) error {
	b.mu.Lock()
	b.faultCounts[fault]++
	b.mu.Unlock()
	return b.provider.Inject(fake.Rule{Fault: fault, For: 300 * time.Millisecond})
}

func (b *bank) recordExchange(x fake.Exchange) {
	var cmd command
	if x.Method != http.MethodPost || x.Decode(&cmd) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.isCharged[cmd.Order] = b.isCharged[cmd.Order] || x.Applied
	b.isAmbiguous[cmd.Order] = b.isAmbiguous[cmd.Order] || slices.Contains(ambiguousFaults, x.Fault)
	b.faultCounts[x.Fault]++
}

func (b *bank) hasAmbiguousFault(order int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.isAmbiguous[order]
}

func (b *bank) findCharge(r fake.Request) fake.Response {
	order, _ := strconv.Atoi(r.Query.Get("order")) // the fake has validated it
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isCharged[order] {
		return fake.Response{}
	}
	return fake.Response{Status: http.StatusNotFound}
}
