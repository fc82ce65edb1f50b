package banksim

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/guardtest"
)

// Bank is one simulated bank.
type Bank struct {
	Name string
	fake *guardtest.Provider

	mu     sync.Mutex
	ledger ledger
}

// Request is an entry in a bank's request log.
type Request struct {
	Line     string // the method and the path
	Key      string
	Response string
	Lost     bool // the response was never sent
}

// startBank starts a fake provider for the document of the adapter with that name.
func startBank(name string, simulate func(*guardtest.Provider) *Bank) (*Bank, error) {
	_, sourceFile, _, _ := runtime.Caller(0)
	fake, err := guardtest.Start(guardtest.From(filepath.Join(sourceFile, "..", "..", "adapter", name)))
	if err != nil {
		return nil, err
	}
	return simulate(fake), nil
}

func newBank(name string, fake *guardtest.Provider) *Bank {
	return &Bank{Name: name, fake: fake, ledger: ledger{prefix: name}}
}

// newHandler returns a handler that decodes the request body, if any, and calls respond with b.mu held.
func newHandler[T any](b *Bank, respond func(guardtest.Request, T) guardtest.Reply) func(guardtest.Request) guardtest.Reply {
	return func(r guardtest.Request) guardtest.Reply {
		var body T
		_ = r.Decode(&body) // the fake has validated the body against the document
		b.mu.Lock()
		defer b.mu.Unlock()
		return respond(r, body)
	}
}

// GetURL returns the base URL of the bank's API.
func (b *Bank) GetURL() string { return b.fake.URL }

// DropNextResponse makes the bank apply its next request, and then reset the connection.
func (b *Bank) DropNextResponse() {
	b.fake.Inject(guardtest.Rule{Fault: guardtest.ResetAfter, Times: 1})
}

// DropResponses is like DropNextResponse for every request, until SetOutage is called.
func (b *Bank) DropResponses() { b.fake.Inject(guardtest.Rule{Fault: guardtest.ResetAfter}) }

// SetOutage starts or ends an outage, during which every response is a 503.
func (b *Bank) SetOutage(active bool) {
	if b.fake.Heal(); active {
		b.fake.Inject(guardtest.Rule{Fault: guardtest.Outage})
	}
}

// RefuseConnections closes the bank's port, until SetOutage is called.
func (b *Bank) RefuseConnections() {
	b.fake.Inject(guardtest.Rule{Fault: guardtest.Refuse, For: time.Hour})
}

// ListLedgerEntries returns every money transfer so far.
func (b *Bank) ListLedgerEntries() []Entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.ledger.entries)
}

// GetLastSequence returns the sequence number of the latest request, or 0.
func (b *Bank) GetLastSequence() int {
	if requests := b.fake.Requests(); len(requests) > 0 {
		return requests[len(requests)-1].Seq
	}
	return 0
}

// ListRequestsAfter returns the requests whose sequence number is greater than sequence.
func (b *Bank) ListRequestsAfter(sequence int) (requests []Request) {
	for _, r := range b.fake.Requests() {
		response := cmp.Or(r.Note, map[bool]string{true: "replayed"}[r.Repeated], string(r.Fault), r.Reason)
		if r.Status != 0 {
			response = strconv.Itoa(r.Status) + " " + response
		}
		if r.Seq > sequence {
			requests = append(requests, Request{r.Method + " " + r.Path, r.Key, response, r.Status == 0})
		}
	}
	return requests
}
