package telemetry

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/baggage"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
)

const (
	// otherLabel replaces an unknown method, or a host beyond maxHosts, in a label.
	otherLabel = "_OTHER"
	// maxHosts limits the hosts in one system's labels. A third-party client may call any host.
	maxHosts = 32
	// maxResendKeys limits the distinct requests per call whose resends are counted.
	maxResendKeys = 32

	keyProtocolVersion = attribute.Key("network.protocol.version")
	keyStatus          = attribute.Key("http.response.status_code")
)

var knownMethods = []string{"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY", "TRACE", "CONNECT"}

// Request is the telemetry state of one HTTP request in flight.
type Request struct {
	ctx     context.Context
	meters  *meters
	span    trace.Span
	labels  requestLabels
	started time.Time
}

type server struct {
	address string
	port    int
}

type requestLabels struct {
	method, template, errorType, protocolVersion string
	server
	status int
}

// RequestID identifies a request within a call. A send with a repeated ID is a resend.
type RequestID struct {
	Method, URL string
	Write       any // a pointer, or nil
}

// StartRequest starts the span of one send of req. owner is the call that performs
// the retries. The result is nil if tracing and metrics are disabled. In both cases
// the trace headers are added to a copy of req's header map.
func (o *Observer) StartRequest(owner *Call, req *http.Request, template string, id RequestID) *Request {
	ctx := req.Context()
	if owner == nil || owner.tracer == nil && owner.meters == nil {
		o.injectTraceHeaders(ctx, req)
		return nil
	}
	key := routeKey{req.Method, req.URL.Scheme, req.URL.Host, template}
	cachedRoute := owner.routes.getOrBuild(key, func(size int) (*route, bool) { return o.newRoute(key, req.URL), size < maxCached })
	r := &Request{meters: owner.meters, labels: cachedRoute.labels, started: time.Now()}
	if owner.tracer != nil {
		options := cachedRoute.options
		if resendCount := owner.resends.recordSend(id); resendCount > 0 {
			options = append(slices.Clip(options), trace.WithAttributes(attribute.Int("http.request.resend_count", resendCount)))
		}
		ctx, r.span = owner.tracer.Start(ctx, cachedRoute.name, options...)
	}
	r.ctx = ctx
	o.injectTraceHeaders(ctx, req)
	return r
}

type routeKey struct{ method, scheme, host, template string }

// route holds the span options and labels shared by all sends of one operation to one host.
type route struct {
	spanStart
	labels requestLabels
}

func (o *Observer) newRoute(key routeKey, u *url.URL) *route {
	labels, name := requestLabels{method: key.method, template: key.template}, key.method
	if !slices.Contains(knownMethods, name) {
		labels.method, name = otherLabel, "HTTP"
	}
	labels.address = u.Hostname()
	labels.port, _ = strconv.Atoi(cmp.Or(u.Port(), getDefaultPort(u.Scheme)))
	// Use the template instead of the path, because any path segment may be a secret.
	attrs := labels.buildAttributes(keySystem.String(o.Name), attribute.String("url.full", key.scheme+"://"+key.host+key.template))
	options := []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attrs...)}
	return &route{spanStart{strings.TrimSpace(name + " " + key.template), options}, labels}
}

func getDefaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// buildAttributes returns the attributes known before the response, followed by extra.
func (labels requestLabels) buildAttributes(extra ...attribute.KeyValue) []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		attribute.String("http.request.method", labels.method), attribute.String("server.address", labels.address), attribute.Int("server.port", labels.port),
	}
	if labels.template != "" {
		attrs = append(attrs, attribute.String("url.template", labels.template))
	}
	return append(attrs, extra...)
}

// SetProtocol records the HTTP version of the response. r may be nil.
func (r *Request) SetProtocol(major, minor int) {
	switch {
	case r == nil:
	case major > 1:
		r.labels.protocolVersion = strconv.Itoa(major)
	case minor == 0:
		r.labels.protocolVersion = "1.0"
	default:
		r.labels.protocolVersion = "1.1"
	}
}

// EndRequest ends the span and records the duration. status is 0 if no response
// headers arrived. errorType is empty unless the response was lost or truncated.
func (r *Request) EndRequest(status int, errorType string) {
	if errorType == Cancelled {
		errorType = "" // the semantic conventions do not count a cancellation as an error
	}
	if errorType == "" && status >= http.StatusBadRequest {
		errorType = strconv.Itoa(status)
	}
	r.labels.status, r.labels.errorType = status, errorType
	if r.meters != nil {
		r.meters.recordDuration(r.ctx, r.labels, time.Since(r.started))
	}
	if r.span == nil {
		return
	}
	if status != 0 {
		r.span.SetAttributes(keyStatus.Int(status), keyProtocolVersion.String(r.labels.protocolVersion))
	}
	if errorType != "" {
		r.span.SetAttributes(keyErrorType.String(errorType))
		r.span.SetStatus(codes.Error, "")
	}
	r.span.End()
}

func (m *meters) recordDuration(ctx context.Context, labels requestLabels, elapsed time.Duration) {
	labels.server = m.hosts.getOrBuild(labels.server, func(size int) (server, bool) {
		if size >= maxHosts {
			return server{address: otherLabel}, false
		}
		return labels.server, true
	})
	m.duration.Record(ctx, elapsed.Seconds(), m.requestLabels.getOrBuild(labels, func(int) ([]metric.RecordOption, bool) {
		attrs := labels.buildAttributes(m.system)
		if labels.status != 0 {
			attrs = append(attrs, keyStatus.Int(labels.status), keyProtocolVersion.String(labels.protocolVersion))
		}
		if labels.errorType != "" {
			attrs = append(attrs, keyErrorType.String(labels.errorType))
		}
		return []metric.RecordOption{metric.WithAttributes(attrs...)}, true
	})...)
}

// resendCounter counts the sends of a call's most recent requests.
type resendCounter struct {
	mu   sync.Mutex
	sent []sentRequest
}

type sentRequest struct {
	id        RequestID
	sendCount int
}

// recordSend counts a send of the request id, and returns the number of earlier sends.
func (r *resendCounter) recordSend(id RequestID) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.sent {
		if s := &r.sent[i]; s.id == id {
			s.sendCount++
			return s.sendCount - 1
		}
	}
	r.sent = append(r.sent[max(0, len(r.sent)+1-maxResendKeys):], sentRequest{id, 1})
	return 0
}

func (o *Observer) injectTraceHeaders(ctx context.Context, req *http.Request) {
	propagator := o.providers.Propagator
	if propagator == nil {
		if !trace.SpanContextFromContext(ctx).IsValid() {
			return
		}
		// The global propagator is configured for internal services, so its baggage
		// must not reach a provider.
		propagator, ctx = otel.GetTextMapPropagator(), baggage.ContextWithoutBaggage(ctx)
	}
	propagator.Inject(ctx, &carrier{req: req})
}

// carrier copies the request's header map before the first addition. It never
// overwrites an existing header, because the client may have signed it.
type carrier struct {
	req    *http.Request
	copied bool
}

func (c *carrier) Get(key string) string { return c.req.Header.Get(key) }
func (c *carrier) Keys() []string        { return slices.Collect(maps.Keys(c.req.Header)) }

func (c *carrier) Set(key, value string) {
	key = http.CanonicalHeaderKey(key)
	if _, set := c.req.Header[key]; set {
		return
	}
	if !c.copied {
		header := make(http.Header, len(c.req.Header)+1)
		maps.Copy(header, c.req.Header)
		c.req.Header, c.copied = header, true
	}
	c.req.Header[key] = []string{value}
}
