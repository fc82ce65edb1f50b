package engine

import (
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/redact"
)

// Schema tells the debug log which values are declared enum values.
type Schema = redact.Schema

// lastExchangeID numbers the logged sends, so that a response can be matched to its request.
var lastExchangeID atomic.Uint64

// debugLog logs one send and its response.
type debugLog struct {
	request   *request
	redactor  redact.Redactor
	attrs     []slog.Attr // of both records
	startTime time.Time
}

// logRequest logs req, and returns the log for its response. It returns nil unless
// the setting debug is true.
func (r *request) logRequest(req *http.Request) *debugLog {
	p := r.attempt.call.policies
	if !p.Debug {
		return nil
	}
	l := &debugLog{request: r, redactor: redact.Redactor{VisibleNames: p.DebugValues, Schema: r.schema}, startTime: time.Now()}
	l.attrs = []slog.Attr{
		slog.Uint64("exchange", lastExchangeID.Add(1)),
		slog.String("method", req.Method),
		slog.String("url", l.redactor.FormatURL(req.URL, r.pathTemplate)),
	}
	body := l.redactor.FormatBody(req.Header.Get("Content-Type"), r.body)
	if r.stream != nil {
		body = "<stream>"
	}
	l.writeRecord("HTTP request", slog.Any("header", l.redactor.FormatHeader(req.Header)), slog.String("body", body))
	return l
}

func (l *debugLog) writeRecord(message string, attrs ...slog.Attr) {
	call := l.request.attempt.call
	call.system.observer.LogMessage(call.ctx, slog.LevelInfo, message, slices.Concat(l.attrs, attrs)...)
}

func (l *debugLog) logFailure(ev event) {
	if l != nil {
		l.writeRecord("no HTTP response", slog.String("error_type", ev.getErrorType()), slog.Duration("duration", time.Since(l.startTime)))
	}
}

// logResponse makes resp.Body log the response when it is closed.
func (l *debugLog) logResponse(resp *http.Response) {
	if l != nil {
		resp.Body = &loggedBody{ReadCloser: resp.Body, log: l, status: resp.StatusCode, header: resp.Header.Clone()}
	}
}

// loggedBody keeps the start of a response body while the client reads it.
type loggedBody struct {
	io.ReadCloser
	log    *debugLog
	status int
	header http.Header

	mu       sync.Mutex // the end of an attempt may call Close during a Read
	prefix   []byte
	isLogged bool
}

func (b *loggedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.prefix = append(b.prefix, p[:min(n, redact.MaxBodySize+1-len(b.prefix))]...)
	return n, err
}

func (b *loggedBody) Close() error {
	b.mu.Lock()
	if l := b.log; !b.isLogged {
		b.isLogged = true
		l.writeRecord("HTTP response", slog.Int("status", b.status), slog.Duration("duration", time.Since(l.startTime)),
			slog.Any("header", l.redactor.FormatHeader(b.header)), slog.String("body", l.redactor.FormatBody(b.header.Get("Content-Type"), b.prefix)))
	}
	b.mu.Unlock()
	return b.ReadCloser.Close()
}
