package fake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/validate"
)

// Fault is a failure that a provider can inject into a request.
type Fault string

// With these faults, the write is not applied.
const (
	Refuse       Fault = "refuse"
	ResetBefore  Fault = "reset-before"
	ErrorBefore  Fault = "error-before"
	Outage       Fault = "outage"
	Throttle     Fault = "throttle"
	Redirect     Fault = "redirect"
	Unauthorized Fault = "unauthorized"
	Reject       Fault = "reject"
	Decline      Fault = "decline"
)

// These faults occur after the write is applied.
const (
	ResetAfter   Fault = "reset-after"
	ErrorAfter   Fault = "error-after"
	StillRunning Fault = "still-running"
	Hang         Fault = "hang"
	SlowBody     Fault = "slow-body"
	CutBody      Fault = "cut-body"
	Malformed    Fault = "malformed"
	HTMLPage     Fault = "html-page"
	UnlistedEnum Fault = "unlisted-enum"
	MinimalBody  Fault = "minimal-body"
	Accepted     Fault = "accepted"
)

// SetState responds with Rule.State as the resource's state. A write is applied unless that is a [FailureState].
const SetState Fault = "set-state"

// UnlistedDecline is Decline followed by UnlistedEnum. Only the drill uses it.
const UnlistedDecline Fault = "unlisted-decline"

// FirstPage replaces a list with a page of other resources that announces a next page. It has
// no effect on a list with no paging, or with a selective filter. Only the drills use it.
const FirstPage Fault = "first-page"

// Faults lists every fault that needs no setting.
var Faults = []Fault{
	Refuse, ResetBefore, ErrorBefore, Outage, Throttle, Redirect, Unauthorized, Reject, Decline,
	ResetAfter, ErrorAfter, StillRunning, Hang, SlowBody, CutBody, Malformed, HTMLPage, UnlistedEnum, MinimalBody, Accepted,
}

// precedesValidation reports whether f occurs before the provider validates the request.
func (f Fault) precedesValidation() bool {
	return slices.Contains([]Fault{ResetBefore, ErrorBefore, Outage, Throttle, Redirect, Unauthorized}, f)
}

// isRejection reports whether f makes the provider reject a valid request.
func (f Fault) isRejection() bool { return f == Reject || f == Decline || f == UnlistedDecline }

// newFaultResponse returns the response for a fault that precedes validation.
func (p *Provider) newFaultResponse(exchange *Exchange, rule Rule) *encodedResponse {
	newRetryableError := func(status int) *encodedResponse {
		return addRetryHeaders(exchange.route.newErrorResponse(status, rule.Fault.formatReason()), p.doc.profile)
	}
	switch rule.Fault {
	case ErrorBefore:
		return newRetryableError(cmp.Or(rule.Status, http.StatusInternalServerError))
	case Outage:
		return newRetryableError(http.StatusServiceUnavailable)
	case Throttle:
		seconds := (cmp.Or(rule.Delay, time.Second) + time.Second - 1) / time.Second
		return newRetryableError(http.StatusTooManyRequests).withHeader("Retry-After", strconv.Itoa(int(seconds)))
	case Redirect:
		return (&encodedResponse{status: http.StatusTemporaryRedirect}).withHeader("Location", ControlPath+"moved")
	case Unauthorized:
		return exchange.route.newErrorResponse(http.StatusUnauthorized, rule.Fault.formatReason())
	}
	return &encodedResponse{}
}

func (f Fault) formatReason() string { return "the fault " + string(f) + " was injected" }

// rejectRequest returns the response for the fault Reject or Decline.
func (p *Provider) rejectRequest(exchange *Exchange) *encodedResponse {
	if exchange.Fault != Reject && p.GetHandler(exchange.Op, OnDecline) != nil {
		return p.buildResponse(exchange, OnDecline)
	}
	return exchange.route.newErrorResponse(http.StatusBadRequest, exchange.Fault.formatReason())
}

const gatewayPage = "<html><head><title>%d %s</title></head><body><h1>%[2]s</h1></body></html>\n"

// applyResponseFault returns response as modified by the fault of exchange, if it has one.
func (p *Provider) applyResponseFault(exchange *Exchange, rule Rule, response *encodedResponse) *encodedResponse {
	switch exchange.Fault {
	case ResetAfter, StillRunning, Hang:
		return &encodedResponse{}
	case ErrorAfter:
		return addRetryHeaders(exchange.route.newErrorResponse(cmp.Or(rule.Status, http.StatusInternalServerError), exchange.Fault.formatReason()), p.doc.profile)
	case HTMLPage:
		status := cmp.Or(rule.Status, http.StatusBadGateway)
		return (&encodedResponse{status: status, body: fmt.Appendf(nil, gatewayPage, status, http.StatusText(status))}).withHeader("Content-Type", "text/html")
	case CutBody:
		if len(response.body) == 0 {
			return &encodedResponse{}
		}
		return response
	case Malformed:
		if content := response.content; content != nil && response.status/100 == 2 && (content.Format == model.JSON || content.Format == model.XML) {
			return &encodedResponse{status: response.status, header: response.header, body: []byte(`{"malformed": <`)}
		}
	case UnlistedEnum, UnlistedDecline:
		if value := response.parseBody(); value != nil {
			response = response.withBody(transformScalars(response.content.Type, value, replaceEnumValue))
		}
	case MinimalBody:
		if value := response.parseBody(); value != nil && response.isSuccess() {
			deleteOptionalProperties(response.content.Type, value)
			response = response.withBody(value)
		}
	case Accepted:
		if response.isSuccess() {
			response = exchange.route.newAcceptedResponse(p.getDefaultResponse(exchange, findDeclaredResponse(exchange.Op, http.StatusAccepted)))
		}
	case FirstPage:
		if page := exchange.buildFirstPage(response); page != nil {
			response = page
		} else {
			exchange.Fault = ""
		}
	case SetState:
		response = exchange.route.withState(response, rule.State)
	}
	exchange.SentValidSuccess = response.isSuccess()
	return response
}

// newAcceptedResponse returns response with the status 202 and, if its resource has one, a pending state.
func (r *route) newAcceptedResponse(response *encodedResponse) *encodedResponse {
	accepted := *response
	accepted.status = http.StatusAccepted
	if s := r.getShape(); s != nil && s.state != nil && response.content != nil && response.content.Type == r.Successes[0].Content.Type {
		if i := slices.IndexFunc(s.state.Values, func(value string) bool { return ClassifyState(value) == PendingState }); i >= 0 {
			return r.withState(&accepted, s.state.Values[i])
		}
	}
	return &accepted
}

// replaceEnumValue returns a value that the enum t does not list. An enum with one
// value is a constant, which providers do not extend, so it is left unchanged.
func replaceEnumValue(t model.Type, v any) any {
	enum, ok := t.(*model.Enum)
	if !ok || len(enum.Values) < 2 {
		return v
	}
	for n := 9999; ; n++ {
		var candidate any = json.Number(strconv.Itoa(n))
		if enum.Kind == model.String {
			candidate = "unlisted_" + strconv.Itoa(n)
		}
		if (validate.Rules{}).CheckValue(enum, candidate) != nil {
			return candidate
		}
	}
}

// sendResponse writes response with the rule's fault applied. Status 0 resets the connection.
func (rule Rule) sendResponse(w http.ResponseWriter, r *http.Request, response *encodedResponse) {
	if rule.Fault == Hang {
		sleepUnlessCanceled(r, cmp.Or(rule.Delay, time.Hour))
	}
	if response.status == 0 {
		resetConnection(w)
		return
	}
	maps.Copy(w.Header(), response.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(response.body)))
	w.WriteHeader(response.status)
	writeChunk := func(chunk []byte) {
		_, _ = w.Write(chunk) // fails only if the client has disconnected
		_ = http.NewResponseController(w).Flush()
	}
	switch rule.Fault {
	case CutBody:
		writeChunk(response.body[:len(response.body)/2])
		panic(http.ErrAbortHandler)
	case SlowBody:
		const chunkCount = 8
		for i := range chunkCount {
			sleepUnlessCanceled(r, cmp.Or(rule.Delay, 5*time.Second)/chunkCount)
			writeChunk(response.body[len(response.body)*i/chunkCount : len(response.body)*(i+1)/chunkCount])
		}
	default:
		writeChunk(response.body)
	}
}

// sleepUnlessCanceled waits for duration, or until the client disconnects or the server stops.
func sleepUnlessCanceled(r *http.Request, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-r.Context().Done():
	}
}

func resetConnection(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
