package outguard_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

const (
	modelRead, modelKeyedWrite, modelUnkeyedWrite = "read", "keyed write", "unkeyed write"
	modelRecent, modelExpired                     = "recently", "too long ago"
)

// modelCall is a random program: one verb, and what its function does.
type modelCall struct {
	Verb     string
	System   int
	Resumed  string
	Fresh    bool
	Body     modelBody
	Fallback *modelBody
}

type modelBody struct {
	Steps []modelStep
	End   string // the result if no step returns early
}

// modelStep is a request or a nested call.
type modelStep struct {
	Request *modelRequest
	Call    *modelCall
	OnError string
}

type modelRequest struct {
	Class      string
	ThirdParty bool
	Body       string
	Faults     []modelFault
}

func (s modelStep) GoString() string {
	if s.Call != nil {
		return fmt.Sprintf("{%#v, on error %s}", s.Call, s.OnError)
	}
	return fmt.Sprintf("{%+v, on error %s}", *s.Request, s.OnError)
}

func (c *modelCall) GoString() string {
	return fmt.Sprintf("%s(system %d, resumed %q, fresh %t) %#v fallback %#v", c.Verb, c.System, c.Resumed, c.Fresh, c.Body, c.Fallback)
}

func drawOneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "") }

func drawModelCall(t *rapid.T, depth int) *modelCall {
	c := &modelCall{
		Verb:    drawOneOf(t, "Keyed", "Once", "Keyed", "Once", "Read"),
		System:  drawOneOf(t, 0, 1),
		Resumed: drawOneOf(t, "", "", "", "", "", "", modelRecent, modelExpired),
		Fresh:   drawOneOf(t, false, true),
	}
	// Most requests match their verb; otherwise few would be sent.
	verbClass := map[string]string{"Read": modelRead, "Keyed": modelKeyedWrite, "Once": modelUnkeyedWrite}[c.Verb]
	c.Body = drawModelBody(t, depth, func() *modelRequest {
		return &modelRequest{
			Class:      drawOneOf(t, verbClass, verbClass, verbClass, modelRead, modelKeyedWrite, modelUnkeyedWrite),
			ThirdParty: drawOneOf(t, false, true),
			Body:       drawOneOf(t, "same", "none", "same", "none", "changing"),
			Faults:     rapid.SliceOfN(rapid.SampledFrom(slices.Concat(modelConclusiveFaults, modelInDoubtFaults)), 0, 4).Draw(t, ""),
		}
	})
	if drawOneOf(t, false, true) {
		c.Fallback = new(drawModelBody(t, depth, nil))
	}
	return c
}

func drawModelBody(t *rapid.T, depth int, drawRequest func() *modelRequest) modelBody {
	b := modelBody{End: drawOneOf(t, "result", "result", "result", "result", "domain", "validation", "technical", "bug", "panic")}
	for range drawOneOf(t, 1, 1, 2, 0, 3) {
		step := modelStep{OnError: drawOneOf(t, "return", "wrap", "return", "continue", "return a domain error")}
		switch {
		case drawRequest != nil && (depth == 0 || drawOneOf(t, true, true, false)):
			step.Request = drawRequest()
		case depth > 0:
			step.Call = drawModelCall(t, depth-1)
		default:
			continue
		}
		b.Steps = append(b.Steps, step)
	}
	return b
}

var (
	errModelDomain    = fault.New(fault.Domain, "over the limit")
	errModelInvalid   = fault.New(fault.Validation, "no amount")
	errModelTechnical = fault.New(fault.Technical, "cache is down")
	errModelBug       = errors.New("a bug")
	errModelPanic     = errors.New("a panic")
	errModelResponse  = errors.New("not a receipt")
)

// modelRun records one execution of a call, as its caller observed it.
type modelRun struct {
	*modelCall
	outer        *modelRun
	inFallback   bool // of outer
	fresh        bool
	resumed      string
	sends        []*modelSend // of writes, including those of nested calls
	attempts     int
	writeInDoubt *modelRequest // its own write that is in doubt, if any
	acknowledged bool          // the function saw a write succeed

	lastErr            error // returned by the function's last attempt
	cause              error // passed to the fallback
	sentBefore         int   // the length of sends when the fallback started
	err                error
	cancelled          bool
	panicked           bool
	ignoredNestedError bool // a nested function returned a result after an error
	sawFallback        bool // reported by outguard.Watch
}

func (m *modelFixture) runCall(ctx context.Context, c *modelCall, outer *modelRun) error {
	r := &modelRun{modelCall: c, outer: outer, fresh: c.Fresh, resumed: c.Resumed, panicked: true}
	if outer != nil {
		r.inFallback, r.fresh, r.resumed = outer.cause != nil, c.Fresh || outer.fresh, cmp.Or(c.Resumed, outer.resumed)
	}
	m.runs = append(m.runs, r)
	if c.Fresh {
		ctx = outguard.Fresh(ctx)
	}
	if c.Resumed != "" {
		age := map[string]time.Duration{modelRecent: time.Minute, modelExpired: 2 * modelLifetime}[c.Resumed]
		ctx = outguard.Resumed(ctx, time.Now().Add(-age))
	}
	ctx, report := outguard.Watch(ctx)

	var fallback outguard.Option[bool]
	if c.Fallback != nil {
		fallback = outguard.Fallback(func(ctx context.Context, cause error) (bool, error) {
			m.checkFallback(ctx, r, cause)
			r.cause, r.sentBefore = cause, len(r.sends)
			return true, m.runBody(ctx, r, *c.Fallback)
		})
	}
	fn := func(ctx context.Context) (bool, error) {
		r.attempts++
		m.checkAttempt(r)
		r.lastErr = m.runBody(ctx, r, c.Body)
		return true, r.lastErr
	}
	switch sys := m.systems[c.System]; c.Verb {
	case "Read":
		_, r.err = outguard.Read(ctx, sys, func(ctx outguard.ReadContext) (bool, error) { return fn(ctx) }, fallback)
	case "Keyed":
		_, r.err = outguard.Keyed(ctx, sys, fmt.Sprintf("%p", c), func(ctx outguard.KeyedContext) (bool, error) { return fn(ctx) }, fallback)
	default:
		_, r.err = outguard.Once(ctx, sys, func(ctx outguard.OnceContext) (bool, error) { return fn(ctx) }, fallback)
	}
	r.panicked, r.cancelled, r.sawFallback = false, errors.Is(ctx.Err(), context.Canceled), report.Fallback() != nil
	return r.err
}

// runBody is an adapter that may violate every usage rule, but whose outcome overrides are correct.
func (m *modelFixture) runBody(ctx context.Context, r *modelRun, b modelBody) error {
	for _, step := range b.Steps {
		var err error
		if step.Call != nil {
			err = m.runCall(ctx, step.Call, r)
		} else {
			var overridden bool
			if overridden, err = m.runRequest(ctx, r, step.Request); overridden {
				return err
			}
		}
		switch {
		case err == nil:
		case step.OnError == "continue":
			for outer := r.outer; outer != nil; outer = outer.outer {
				outer.ignoredNestedError = true
			}
		case step.OnError == "wrap":
			return fmt.Errorf("paying: %w", err)
		case step.OnError == "return a domain error":
			return errModelDomain
		default:
			return err
		}
	}
	if b.End == "panic" {
		panic(errModelPanic)
	}
	return map[string]error{"domain": errModelDomain, "validation": errModelInvalid, "technical": errModelTechnical, "bug": errModelBug}[b.End]
}

func (m *modelFixture) runRequest(ctx context.Context, r *modelRun, req *modelRequest) (overridden bool, err error) {
	if m.actions[req] == nil {
		m.actions[req] = &modelAction{faults: req.Faults, keys: map[string]bool{}}
	}
	send := &modelSend{request: req, action: m.actions[req], run: r, cancel: m.cancel}
	isWrite := req.Class != modelRead
	for outer := r; outer != nil && isWrite; outer = outer.outer {
		outer.sends = append(outer.sends, send)
	}
	status, err := m.sendRequest(context.WithValue(ctx, modelSendKey{}, send), m.systems[r.System], req)
	if !isWrite {
		return false, err
	}
	m.checkWrite(send)
	switch {
	case err == nil:
		r.writeInDoubt, r.acknowledged = nil, true
	case errors.Is(err, errModelDeclined):
		return true, fault.Refused(err)
	case status == http.StatusBadRequest:
		return true, fault.InDoubt(err)
	case send.inDoubt:
		r.writeInDoubt = req
	}
	return false, err
}

var errModelDeclined = fault.New(fault.Domain, "declined")

// sendRequest sends req as a generated client would, or as an SDK would.
func (m *modelFixture) sendRequest(ctx context.Context, sys *outguard.System, req *modelRequest) (status int, err error) {
	m.sendCount++
	const server = "http://provider.test"
	target := fmt.Sprintf("/%p", req)
	body := map[string]string{"same": "amount=1", "changing": fmt.Sprint("now=", m.sendCount)}[req.Body]
	// The profile supports keys only on POST.
	method := map[string]string{modelRead: http.MethodGet, modelKeyedWrite: http.MethodPost, modelUnkeyedWrite: http.MethodPatch}[req.Class]
	parseReceipt := func(body []byte) error {
		return map[string]error{"declined": errModelDeclined, "<html>": errModelResponse}[string(body)]
	}

	client := sys.HTTPClient()
	if req.ThirdParty {
		r, err := http.NewRequestWithContext(ctx, method, server+target, strings.NewReader(body))
		if err != nil {
			return 0, err
		}
		r.Header.Set(modelKeyHeader, fmt.Sprint("sdk-key-", m.sendCount))
		resp, err := client.Do(r)
		if err != nil {
			return 0, err
		}
		defer resp.Body.Close()
		responseBody, err := io.ReadAll(resp.Body)
		if resp.StatusCode != http.StatusOK {
			err = errors.New(resp.Status)
		}
		return resp.StatusCode, cmp.Or(err, parseReceipt(responseBody))
	}

	sender := (*engine.System)(sys)
	r := &engine.Request{Method: method, Server: server, Target: target, Header: http.Header{}, Body: []byte(body)}
	r.Class = map[string]engine.Class{modelRead: engine.ClassRead, modelKeyedWrite: engine.ClassKeyed, modelUnkeyedWrite: engine.ClassOnce}[req.Class]
	if r.Class == engine.ClassKeyed {
		key, err := sender.GetKey(ctx, 0)
		if err != nil {
			return 0, err
		}
		r.Header.Set(modelKeyHeader, key)
	}
	response, err := sender.SendRequest(ctx, r)
	if statusErr, ok := errors.AsType[*outguard.StatusError](err); ok {
		return statusErr.Status, err
	}
	if err = cmp.Or(err, parseReceipt(response.Body)); errors.Is(err, errModelResponse) {
		err = response.FailDecoding(err)
	}
	return response.Status, err
}
