package engine

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/policy"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

// maxResends limits how many times a request that was provably not processed is
// resent immediately, before it counts as a connection failure.
const maxResends = 4

// request is one request of a generated or third-party client, from its
// authorization to the end of its response.
type request struct {
	http.Request  // never sent itself: each send uses a copy
	ctx           context.Context
	attempt       *Attempt // the innermost one on the request's system
	writeLabels            // its pathTemplate replaces the URL in errors
	url           string
	class         Class
	body          []byte
	stream        io.Reader
	prefixHash    uint64 // of the buffered start of a third-party stream
	redirects     []int  // see Request.Redirects
	errorDecoder  ErrorDecoder
	hasOAuthToken bool
	oauthClientID string
	schema        Schema              // nil for a third-party client
	exchange      *thirdPartyExchange // nil for a generated client

	scope      *policy.Scope // nil until it is needed
	sendPermit policy.SendPermit

	write          *write // nil for a read
	followsUnknown bool
	status         int                // of the response
	upload         *upload            // of the latest send, if the body is a stream
	span           *telemetry.Request // of the latest send, until its outcome is recorded
}

func (r *request) getLabel() string {
	if r.pathTemplate == "" {
		return r.Method
	}
	return r.Method + " " + r.pathTemplate
}

// authorizeAndSend returns the response, with any status and an unread body. The
// caller must then record how the response ended: see response.go.
func (r *request) authorizeAndSend() (*http.Response, error) {
	a := r.attempt
	if r.ctx.Done() != a.Done() {
		// The context is derived, and may have lost the attempt's deadline.
		ctx, cancel := context.WithCancel(r.ctx)
		context.AfterFunc(a.Context, cancel)
		r.ctx = ctx
	}
	if err := r.acquirePermits(); err != nil {
		return nil, err
	}
	if r.class != ClassRead {
		if err := r.authorizeWrite(getAttempt(r.ctx)); err != nil {
			return nil, r.recordFailure(r.newRejectionError(err))
		}
		if err := r.runInterceptor(); err != nil {
			return nil, err
		}
	}
	resp, err := r.sendUntilDelivered()
	if err != nil || r.write != nil {
		return resp, err
	}
	return r.followRedirects(resp)
}

// sendUntilDelivered sends the request, and resends it while it was provably not processed.
func (r *request) sendUntilDelivered() (*http.Response, error) {
	c := r.attempt.call
	for resendCount, dialCount := 0, 1; ; {
		req, err := r.buildSignedRequest()
		if err != nil {
			return nil, r.failUnsent(classifyKind(fault.KindOf(err)), err)
		}
		resp, progress, err := r.sendWithSpan(req)
		if err == nil {
			r.status = resp.StatusCode
			return resp, nil
		}
		if r.ctx.Err() != nil || progress == transport.Invalid || progress == transport.Sent || !r.upload.cancelStart() {
			return nil, r.failTransport(progress, err)
		}
		if progress == transport.Unprocessed && resendCount < maxResends {
			resendCount++
			continue
		}
		if c.owner.verb != VerbOnce || isUntrustedCertificate(err) || errors.Is(err, transport.ErrProxyAuthRequired) {
			return nil, r.failTransport(progress, err)
		}
		// Once never reruns its function, so it retries a failed dial here.
		deadline, _ := r.attempt.Deadline()
		delay, stopReason := c.reserveRetry(dialCount, 0, deadline)
		if stopReason != nil || !policy.SleepWithContext(r.ctx, delay) {
			return nil, r.failTransport(progress, err)
		}
		dialCount++
	}
}

// buildSignedRequest returns the copy of the request for one send.
func (r *request) buildSignedRequest() (*http.Request, error) {
	req := r.WithContext(r.ctx)
	req.Body, req.GetBody = nil, nil
	if sign := r.attempt.call.policies.Sign; sign != nil {
		req = req.Clone(WithoutClientTrace(r.ctx))
		if err := sign(req, r.body); err != nil {
			return nil, fmt.Errorf("signing: %w", err)
		}
		req = req.WithContext(r.ctx)
	}
	if r.stream != nil {
		r.upload = r.newUpload()
		req.Body = r.upload
	} else if len(r.body) > 0 {
		req.Body = io.NopCloser(bytes.NewReader(r.body))
	}
	return req, nil
}

// classifyTransportError returns why the request received no complete response.
func (r *request) classifyTransportError(progress transport.Delivery, err error) (event, error) {
	ev, cause := eventProviderFailed, stripQuotedData(err)
	switch uploadErr := r.upload.getError(); {
	case r.ctx.Err() != nil:
		ev, cause = r.attempt.classifyInterruption(r.ctx)
	case uploadErr != nil:
		ev, cause = eventUnexpected, uploadErr
	case progress == transport.Invalid:
		ev = eventInvalid
	case progress != transport.Sent && isUntrustedCertificate(err):
		ev, cause = eventUntrusted, err
	case errors.Is(err, transport.ErrProxyAuthRequired):
		ev = eventUnauthorized
	case progress != transport.Sent:
		ev = eventNotConnected
	}
	return ev, cause
}

// isUntrustedCertificate reports whether err is a failure that another handshake would repeat.
func isUntrustedCertificate(err error) bool {
	_, found := errors.AsType[*tls.CertificateVerificationError](err)
	return found
}

// failTransport records a request that received no complete response.
func (r *request) failTransport(progress transport.Delivery, err error) error {
	ev, cause := r.classifyTransportError(progress, err)
	r.endSpan(ev.getErrorType())
	if progress != transport.Sent {
		return r.failUnsent(ev, cause)
	}
	r.recordSend(eventTable[ev].outcome, 0)
	failure := r.attempt.call.newError(ev, r.getLabel(), cause)
	failure.isRepeated = transport.IsRepeatedFailure(err)
	return r.recordFailure(failure)
}

// failUnsent records a request that the provider did not process.
func (r *request) failUnsent(ev event, cause error) error {
	r.recordSend(fault.NotApplied, 0)
	return r.recordFailure(r.attempt.call.newError(ev, r.getLabel(), cause))
}

// recordSend records the outcome of the latest send, and the status of its complete
// response, or 0.
func (r *request) recordSend(outcome fault.Outcome, status int) {
	r.endSpan("")
	r.attempt.call.mu.Lock()
	defer r.attempt.call.mu.Unlock()
	if w := r.write; w != nil {
		w.latestOutcome, w.status, w.inFlight = outcome, status, false
	}
	if r.exchange != nil {
		r.exchange.status = status
	}
}

// recordFailure records failure as the request's result, and returns it.
func (r *request) recordFailure(failure *callError) *callError {
	r.attempt.call.mu.Lock()
	defer r.attempt.call.mu.Unlock()
	if r.write != nil {
		r.write.failure = failure
	}
	if r.exchange != nil {
		r.attempt.failExchange(r.exchange, failure)
	}
	return failure
}
