package fake

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// The defaults of [Options].
const (
	DefaultMaxBody = 32 << 20
	DefaultMemory  = 256 << 20
)

// Options configure a provider. The zero value is valid.
type Options struct {
	// Seed selects the responses, and the requests that a rule with a Rate matches.
	// With 0, a response uses the first example, variant and enum value.
	Seed uint64
	// Now is the clock by which keys expire. The default is [time.Now].
	Now func() time.Time
	// MaxBody is the maximum size of a request body, in bytes.
	MaxBody int64
	// Memory is the approximate size in bytes at which the ledger evicts its oldest
	// writes and their keys. The request log is limited to one eighth of it,
	// and the stored resources to one quarter.
	Memory int64
	// NoExampleResources omits the document's examples from the reads of a collection
	// that a write can add to, so that they return only what was created.
	NoExampleResources bool
	// EchoRequests copies the values of a create request into a handler's response, as into the default one.
	EchoRequests bool
	// PreferSuccess makes the default response to a create request a successful or pending one, if Seed is 0.
	PreferSuccess bool
	// KeepResponses adds each response to the request log, outside its size limit.
	KeepResponses bool
	// Observe is called for each request, before the response is sent.
	Observe func(Exchange)
}

// Handler returns the response to a request that passed validation.
type Handler func(Request) Response

// Provider serves one document. It is safe for concurrent use.
type Provider struct {
	doc     *Document
	opts    Options
	control http.Handler

	unloggedWriteCount atomic.Int32 // the writes that are being applied, and are not yet in log

	mu          sync.Mutex
	clockOffset time.Duration
	rand        *rand.Rand
	rules       []*activeRule
	handlers    map[handlerKey]Handler
	log         boundedLog[Exchange]
	ledger      ledger
	resources   resourceStore
	closePort   func(time.Duration) // closes the port for the given duration; set by Listen

	webhookSenders []*WebhookSender
}

// UnwrapProvider returns the Provider of a *guardtest.Provider. Package guardtest sets it, so
// that package durabletest can reach the Provider without an exported method.
var UnwrapProvider func(wrapper any) *Provider

// HandlerKind selects which requests to an operation a handler receives.
type HandlerKind uint8

// The handler kinds.
const (
	OnRequest HandlerKind = iota // a read, or a new write
	OnRepeat                     // a write with a known key, instead of the replay
	OnDecline                    // a request that the fault Decline matches
)

type handlerKey struct {
	op   *model.Operation
	kind HandlerKind
}

// New returns a provider with an empty ledger and no faults.
func New(doc *Document, opts Options) *Provider {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.MaxBody <= 0 {
		opts.MaxBody = DefaultMaxBody
	}
	if opts.Memory <= 0 {
		opts.Memory = DefaultMemory
	}
	p := &Provider{doc: doc, opts: opts, handlers: map[handlerKey]Handler{}}
	p.control = p.newControlHandler()
	p.Reset()
	return p
}

// Reset clears the ledger, the keys, the resources, the request log and the rules. It keeps the handlers.
func (p *Provider) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules, p.rand = nil, rand.New(rand.NewPCG(p.opts.Seed, 0))
	p.log = boundedLog[Exchange]{freeBytes: p.opts.Memory / 8}
	p.ledger, p.resources = newLedger(p.opts.Memory), newResourceStore(p.opts.Memory/4)
}

// AdvanceClock moves the provider's clock forward by duration.
func (p *Provider) AdvanceClock(duration time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clockOffset += duration
}

func (p *Provider) readClock() time.Time {
	now := p.opts.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	return now.Add(p.clockOffset)
}

// Handle sets an operation's handler of the given kind. A nil handler restores the default.
func (p *Provider) Handle(operation string, kind HandlerKind, handler Handler) error {
	op, err := p.doc.FindOperation(operation)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handlers[handlerKey{op, kind}] = handler
	return nil
}

// GetHandler returns op's handler of the given kind, or nil.
func (p *Provider) GetHandler(op *model.Operation, kind HandlerKind) Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.handlers[handlerKey{op, kind}]
}

// ListExchanges returns the logged requests whose Seq is greater than afterSeq.
func (p *Provider) ListExchanges(afterSeq int) []Exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.listEntriesAfter(afterSeq)
}

func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, ControlPath) && r.URL.Path != TokenPath {
		p.control.ServeHTTP(w, r)
		return
	}
	exchange := &Exchange{
		RemoteAddr: r.RemoteAddr,
		Time:       p.readClock(), Method: r.Method, Path: r.URL.EscapedPath(), Query: r.URL.Query(), Header: r.Header,
	}
	var err error
	exchange.Body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, p.opts.MaxBody))
	var rule Rule
	var response *encodedResponse
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		exchange.Body, response = nil, newProblemResponse(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is longer than %d bytes", p.opts.MaxBody))
	case err != nil:
		response = newProblemResponse(http.StatusBadRequest, "the request body is truncated")
	case p.doc.isTokenRequest(r, exchange.Body):
		response = issueToken(exchange, r)
	default:
		response, rule = p.serveOperation(exchange, r)
		p.sendWebhooks(exchange, response)
	}
	if response = p.applyResponseFault(exchange, rule, response); p.opts.KeepResponses {
		exchange.response = response
	}
	exchange.Status, exchange.Reason = response.status, response.reason
	p.recordExchange(exchange)
	if p.hasRefuseRule() {
		w.Header().Set("Connection", "close")
	}
	rule.sendResponse(w, r, response)
}

// serveOperation returns the response to an API request, and the rule that matched it, if any.
func (p *Provider) serveOperation(exchange *Exchange, r *http.Request) (*encodedResponse, Rule) {
	matched, allowed := p.doc.findRoute(r.Method, r.URL)
	switch {
	case allowed != nil:
		methods := strings.Join(allowed, ", ")
		return newProblemResponse(http.StatusMethodNotAllowed, "for this path the document declares only "+methods).withHeader("Allow", methods), Rule{}
	case matched.route == nil:
		return newProblemResponse(http.StatusNotFound, "no operation of this provider matches the path"), Rule{}
	}
	exchange.Op, exchange.Operation, exchange.route = matched.Operation, matched.name, matched.route
	exchange.PathValues = unescapeValues(matched.pathValues)
	rejection := p.validateRequest(exchange, r, matched)
	p.recordAttempt(exchange)
	rule := p.matchRule(matched.Operation)
	if exchange.Invalid = rejection != nil; exchange.Invalid && !rule.Fault.precedesValidation() {
		return rejection, Rule{}
	}
	isRepeat := rule.Fault.isRejection() && matched.Class != model.Read && p.hasKeyRecord(exchange)
	if isRepeat && p.doc.profile.Replays && exchange.Key != "" {
		rule = Rule{} // this provider replays its first response
	}
	switch exchange.Fault = rule.Fault; {
	case exchange.Fault.precedesValidation():
		return p.newFaultResponse(exchange, rule), rule
	case exchange.Fault.isRejection() && (matched.Class == model.Read || isRepeat):
		return p.rejectRequest(exchange), rule
	case matched.Class == model.Read && p.GetHandler(exchange.Op, OnRequest) == nil:
		return p.readResources(exchange, p.buildResponse(exchange, OnRequest)), rule
	case matched.Class == model.Read:
		return p.buildResponse(exchange, OnRequest), rule
	}
	p.unloggedWriteCount.Add(1)
	response := p.applyWrite(exchange, rule)
	if !exchange.Applied {
		p.unloggedWriteCount.Add(-1)
	}
	return response, rule
}

// waitForWrites waits for up to a second until every write in progress is logged. After a client's timeout, its lookup
// or retry can observe a write that is still being applied, and a drill needs that write to precede it in the log.
func (p *Provider) waitForWrites() {
	for start := time.Now(); p.unloggedWriteCount.Load() > 0 && time.Since(start) < time.Second; {
		time.Sleep(time.Millisecond)
	}
}

func (p *Provider) recordExchange(exchange *Exchange) {
	if p.opts.KeepResponses && !exchange.Applied {
		p.waitForWrites()
	}
	p.mu.Lock()
	exchange.Seq = p.log.totalCount + 1
	p.log.appendEntry(*exchange, 1024+2*len(exchange.Body)+len(exchange.Path), nil)
	p.mu.Unlock()
	if exchange.Applied {
		p.unloggedWriteCount.Add(-1)
	}
	if p.opts.Observe != nil {
		p.opts.Observe(*exchange)
	}
}
