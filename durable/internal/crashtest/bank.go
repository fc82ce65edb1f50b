package main

import (
	_ "embed"
	"errors"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

//go:embed bank.openapi.yaml
var document []byte

// workerHeader identifies the process that sent a request.
const workerHeader = "X-Worker"

// payment is both the command and the body of its request.
type payment struct {
	Reference string `json:"reference"`
}

// bank is the fake provider, with a lookup by reference.
type bank struct {
	provider *fake.Provider
	server   *fake.Server

	mu      sync.Mutex
	applied map[string]bool
	sender  map[string]string // the worker that sent each reference's latest write
}

func openBank() (*bank, error) {
	dir, err := os.MkdirTemp("", "outguard-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "bank.yaml")
	if err := os.WriteFile(path, document, 0o600); err != nil {
		return nil, err
	}
	doc, err := fake.Load(path, parser.Options{})
	if err != nil {
		return nil, err
	}
	b := &bank{applied: map[string]bool{}, sender: map[string]string{}}
	b.provider = fake.New(doc, fake.Options{Seed: rand.Uint64(), Observe: b.recordExchange})

	var rules []fake.Rule
	for _, f := range []fake.Fault{
		fake.ResetBefore, fake.ErrorBefore, fake.Outage, fake.Throttle, fake.Unauthorized,
		fake.ResetAfter, fake.ErrorAfter, fake.StillRunning, fake.Hang, fake.CutBody, fake.Malformed, fake.HTMLPage,
	} {
		rules = append(rules, fake.Rule{Fault: f, Rate: 0.02, Delay: 200 * time.Millisecond})
	}
	rules = append(rules,
		fake.Rule{Fault: fake.Reject, Operation: "charge", Rate: 0.03},
		fake.Rule{Fault: fake.Reject, Operation: "transfer", Rate: 0.03},
		fake.Rule{Fault: fake.SlowBody, Rate: 0.7, Delay: 50 * time.Millisecond})
	if err := errors.Join(b.provider.Inject(rules...), b.provider.Handle("find", fake.OnRequest, b.findPayment)); err != nil {
		return nil, err
	}
	b.server, err = fake.Listen(b.provider, "127.0.0.1:0")
	return b, err
}

func (b *bank) recordExchange(x fake.Exchange) {
	var p payment
	if x.Method != http.MethodPost || x.Decode(&p) != nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.applied[p.Reference] = b.applied[p.Reference] || x.Applied
	b.sender[p.Reference] = x.Header.Get(workerHeader)
}

func (b *bank) findPayment(r fake.Request) fake.Response {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.applied[r.Query.Get("reference")] {
		return fake.Response{}
	}
	return fake.Response{Status: http.StatusNotFound}
}

// listReferencesSentBy returns the references whose latest write came from the given worker.
func (b *bank) listReferencesSentBy(worker string) (references []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for reference, sender := range b.sender {
		if sender == worker {
			references = append(references, reference)
		}
	}
	return references
}
