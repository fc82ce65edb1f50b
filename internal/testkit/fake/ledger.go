package fake

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Write is one write that the provider applied.
type Write struct {
	Seq       int       `json:"seq"` // 1-based
	Time      time.Time `json:"time"`
	Operation string    `json:"operation"`
	Method    string    `json:"method"`
	Path      string    `json:"path"`
	Key       string    `json:"key,omitempty"`
	// Digest is equal for writes with the same path, query and body, regardless
	// of their keys.
	Digest string `json:"digest"`
	// Body is a JSON or form body as JSON, with its passwords redacted. It is
	// omitted if it exceeds 64 KiB.
	Body json.RawMessage `json:"body,omitempty"`
}

// Ledger lists the writes that a provider applied.
type Ledger struct {
	Total        int     `json:"total"`     // since the start or the last reset
	EvictedCount int     `json:"forgotten"` // how many of the oldest writes were evicted by the memory limit
	Writes       []Write `json:"writes"`
}

// GetLedger returns the ledger with the writes whose Seq is greater than afterSeq.
func (p *Provider) GetLedger(afterSeq int) Ledger {
	p.mu.Lock()
	defer p.mu.Unlock()
	writes := &p.ledger.writes
	return Ledger{writes.totalCount, writes.countEvicted(), writes.listEntriesAfter(afterSeq)}
}

type ledger struct {
	writes     boundedLog[Write]
	keyLog     boundedLog[*keyRecord] // the keys, oldest first
	keyRecords map[recordID]*keyRecord
}

func newLedger(sizeBudget int64) ledger {
	return ledger{boundedLog[Write]{freeBytes: sizeBudget / 2}, boundedLog[*keyRecord]{freeBytes: sizeBudget / 2}, map[recordID]*keyRecord{}}
}

// recordID identifies a keyRecord: by operation and key or, for a naturally idempotent write, by path.
type recordID struct{ scope, key string }

// keyRecord is the stored state of the first request with an idempotency key.
type keyRecord struct {
	recordID
	digest             string
	createdAt          time.Time
	response           *encodedResponse // nil while the request is in flight
	done               chan struct{}
	reportStillRunning bool // the next repeat receives the "still running" response
}

func getRecordID(exchange *Exchange) (recordID, bool) {
	if exchange.Op.Class == model.Keyed && exchange.Op.Key == nil {
		return recordID{scope: exchange.Path}, true
	}
	return recordID{exchange.Operation, exchange.Key}, exchange.Key != ""
}

// findKeyRecord returns the record of the write that exchange repeats, or nil. The caller must hold p.mu.
func (p *Provider) findKeyRecord(exchange *Exchange) *keyRecord {
	id, _ := getRecordID(exchange)
	record := p.ledger.keyRecords[id]
	switch lifetime := p.doc.profile.Lifetime; {
	case record == nil:
	case exchange.Key == "" && record.digest != exchange.Digest: // a different payload for the same resource
	case exchange.Key != "" && lifetime > 0 && exchange.Time.Sub(record.createdAt) >= lifetime:
	default:
		return record
	}
	return nil
}

func (p *Provider) hasKeyRecord(exchange *Exchange) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.findKeyRecord(exchange) != nil
}

// waitForKeyRecord is findKeyRecord, but first waits up to maxWait for an in-flight
// request, so that the response does not depend on a race with a fast handler.
func (p *Provider) waitForKeyRecord(exchange *Exchange) *keyRecord {
	const maxWait = 250 * time.Millisecond
	if record := p.findKeyRecord(exchange); record != nil && record.response == nil {
		p.mu.Unlock()
		select {
		case <-record.done:
		case <-time.After(maxWait):
		}
		p.mu.Lock()
	}
	return p.findKeyRecord(exchange)
}

// applyWrite applies exchange, unless it repeats an earlier write.
func (p *Provider) applyWrite(exchange *Exchange, rule Rule) (response *encodedResponse) {
	id, keyed := getRecordID(exchange)
	record := &keyRecord{recordID: id, digest: exchange.Digest, createdAt: exchange.Time, reportStillRunning: exchange.Fault == StillRunning && exchange.Key != "", done: make(chan struct{})}
	p.mu.Lock()
	if earlier := p.waitForKeyRecord(exchange); earlier != nil {
		first := *earlier
		earlier.reportStillRunning = earlier.reportStillRunning && earlier.digest != exchange.Digest
		p.mu.Unlock()
		return p.respondToRepeat(exchange, first)
	}
	if keyed {
		p.ledger.keyRecords[id] = record
	} else {
		delete(p.ledger.keyRecords, recordID{scope: exchange.Path}) // this write changes the resource
	}
	p.mu.Unlock()
	defer func() { p.finishWrite(exchange, record, response) }() // deferred because a handler may panic
	if exchange.Fault.isRejection() {
		return p.rejectRequest(exchange)
	}
	if response = p.buildResponse(exchange, OnRequest); rule.Fault == SetState {
		response = exchange.route.withState(response, rule.State)
		if ClassifyState(rule.State) == FailureState {
			declined := *response
			declined.declined = true
			return &declined
		}
	}
	if response.isSuccess() {
		response = p.storeResources(exchange, response, p.opts.EchoRequests || p.GetHandler(exchange.Op, OnRequest) == nil)
	}
	return response
}

func (p *Provider) respondToRepeat(exchange *Exchange, first keyRecord) *encodedResponse {
	exchange.PayloadChanged = first.digest != exchange.Digest
	exchange.Repeated = !exchange.PayloadChanged
	switch {
	case exchange.Key == "":
		return p.buildResponse(exchange, OnRequest)
	case exchange.Repeated && (first.response == nil || first.reportStillRunning):
		return exchange.route.newStillRunningResponse(p.doc.profile)
	case p.GetHandler(exchange.Op, OnRepeat) != nil:
		return p.buildResponse(exchange, OnRepeat)
	case exchange.PayloadChanged:
		return exchange.route.newErrorResponseWithCode(http.StatusUnprocessableEntity, "this key was used for a different request", keyErrorCodePattern)
	}
	return first.response.withHeader("Idempotent-Replayed", "true")
}

// finishWrite appends an applied write to the ledger, and retains or releases its key.
func (p *Provider) finishWrite(exchange *Exchange, record *keyRecord, response *encodedResponse) {
	const overhead, maxBodySize = 320, 64 << 10
	p.mu.Lock()
	defer p.mu.Unlock()
	close(record.done)
	l := &p.ledger
	if exchange.Applied = response != nil && response.isSuccess(); exchange.Applied {
		w := Write{l.writes.totalCount + 1, exchange.Time, exchange.Operation, exchange.Method, exchange.Path, exchange.Key, exchange.Digest, exchange.redactedBody}
		if len(w.Body) > maxBodySize {
			w.Body = nil
		}
		l.writes.appendEntry(w, overhead+len(w.Path)+len(w.Key)+len(w.Body), nil)
	}
	deleteRecord := func(record *keyRecord) {
		if l.keyRecords[record.recordID] == record {
			delete(l.keyRecords, record.recordID)
		}
	}
	replayed := response != nil && p.doc.profile.Replays && exchange.Key != "" && response.status < http.StatusInternalServerError
	if !exchange.Applied && !replayed || l.keyRecords[record.recordID] != record {
		deleteRecord(record)
		return
	}
	size := overhead + len(record.scope) + len(record.key)
	if record.response = response; !response.shared {
		size += len(response.body)
	}
	l.keyLog.appendEntry(record, size, deleteRecord)
}
