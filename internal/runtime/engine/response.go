package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

// maxPreallocation limits the buffer that is allocated from Content-Length alone.
const maxPreallocation = 16 << 20

// readSuccessBody reads the body of a successful response, up to one byte more than limits.reply.
func (r *request) readSuccessBody(resp *http.Response, buffer *bytes.Buffer) ([]byte, error) {
	defer resp.Body.Close()
	r.recordQuota(resp, false)
	maxSize := r.attempt.call.policies.MaxResponseSize
	body, err := readBodyPrefix(resp, maxSize+1, buffer)
	if err != nil {
		return nil, r.failTransport(transport.Sent, err)
	}
	r.recordSend(fault.Applied, resp.StatusCode)
	return body, nil
}

// readBodyPrefix reads at most maxSize bytes into buffer, or into a new buffer if it is nil.
func readBodyPrefix(resp *http.Response, maxSize int64, buffer *bytes.Buffer) ([]byte, error) {
	if buffer == nil {
		buffer = new(bytes.Buffer)
	}
	if size := resp.ContentLength; size > 0 && size <= min(maxSize, maxPreallocation) && resp.Request.Method != http.MethodHead {
		buffer.Grow(int(size) + bytes.MinRead)
	}
	_, err := buffer.ReadFrom(io.LimitReader(resp.Body, maxSize))
	return buffer.Bytes(), err
}

func (r *request) failOversized(maxSize int64) error {
	r.recordSend(fault.Applied, 0)
	return r.failDecoding(newOversizedError(maxSize))
}

func newOversizedError(maxSize int64) error {
	return fmt.Errorf("its body exceeds limits.reply, %d bytes", maxSize)
}

func (r *request) failDecoding(cause error) error {
	if failure, ok := errors.AsType[*callError](cause); ok {
		return failure // the stream failed while the decoder was reading it
	}
	if r.ctx.Err() != nil && (errors.Is(cause, context.Canceled) || errors.Is(cause, context.DeadlineExceeded)) {
		ev, interruption := r.attempt.classifyInterruption(r.ctx)
		failure := r.attempt.call.newError(ev, r.getLabel(), fmt.Errorf("decoding the response with status %d: %w", r.status, interruption))
		failure.hiddenCause = cause // it holds the response
		return r.recordFailure(failure)
	}
	return r.failSuccess(eventMalformed, fmt.Errorf("cannot decode the response with status %d: %w", r.status, cause))
}

// failSuccess records that a successful response did not give the caller its result.
func (r *request) failSuccess(ev event, cause error) error {
	return r.recordFailure(r.attempt.call.newError(ev, r.getLabel(), fault.Wrap(fault.Integration, cause)))
}

// peekBody returns up to limits.error_body of resp's body, which can then be read
// again from its start.
func (r *request) peekBody(resp *http.Response) ([]byte, error) {
	rawBody, err := readBodyPrefix(resp, r.attempt.call.policies.MaxErrorBodySize, nil)
	resp.Body = readCloser{io.MultiReader(bytes.NewReader(rawBody), resp.Body), resp.Body}
	return rawBody, err
}

// readErrorResponse records a response that is not a success, and returns its error.
func (r *request) readErrorResponse(resp *http.Response) error {
	c := r.attempt.call
	profile := &c.policies.Profile
	rawBody, err := r.peekBody(resp)
	ev, outcome := r.classifyResponse(resp, rawBody)
	retryAfter := r.recordQuota(resp, ev == eventThrottled)

	isRejectedWrite := r.write != nil && ev == eventRejected
	isConclusive := isRejectedWrite && r.class == ClassKeyed && (profile.Replays || matchesResponse(profile.Conclusive, resp, rawBody))
	dependsOnBody := isRejectedWrite && (len(profile.Duplicate) > 0 || r.class == ClassKeyed && len(profile.StillRunning) > 0)
	if err == nil && dependsOnBody && int64(len(rawBody)) == c.policies.MaxErrorBodySize {
		err = fmt.Errorf("the response with status %d was truncated at limits.error_body", resp.StatusCode)
	}
	if err != nil && (dependsOnBody || isConclusive || resp.StatusCode/100 == 2) {
		return r.failTransport(transport.Sent, err) // the unread part may say that the key is in use
	}
	r.recordSend(outcome, resp.StatusCode)
	if isRejectedWrite {
		c.mu.Lock()
		r.write.markRejected(isConclusive)
		c.mu.Unlock()
	}

	response := &ErrorResponse{
		Status: resp.StatusCode, Header: resp.Header, Raw: rawBody,
		Code: profile.FindErrorCode(resp.Header, rawBody), RequestID: profile.FindRequestID(resp.Header, rawBody),
	}
	if r.errorDecoder != nil {
		response.Body = r.errorDecoder.DecodeError(resp.StatusCode, resp.Header, rawBody)
	}
	statusErr := c.system.newStatusError(response)
	failure := c.newError(ev, r.getLabel(), statusErr)
	failure.status, failure.statusErr = resp.StatusCode, statusErr
	failure.followsUnknown = r.followsUnknown || resp.StatusCode/100 == 2 // a 2xx describes this very send
	failure.retryAfter = retryAfter
	failure.retryForbidden = profile.ForbidsRetry(resp.StatusCode, resp.Header, rawBody)
	failure.retryAllowed = matchesResponse(profile.Retry, resp, rawBody)
	return r.recordFailure(failure)
}

type readCloser struct {
	io.Reader
	io.Closer
}

// responseStream is the body of a 2xx response that the client reads itself.
type responseStream struct {
	io.ReadCloser
	request            *request
	bytesRead, maxSize int64
	err                error
	probeTimer         *time.Timer // nil unless the call is a probe
}

func (r *request) streamSuccessBody(resp *http.Response, maxSize int64) io.ReadCloser {
	r.recordSend(fault.Applied, resp.StatusCode)
	r.recordQuota(resp, false)
	r.attempt.closeAtEnd(resp.Body)
	stream := &responseStream{ReadCloser: resp.Body, request: r, maxSize: maxSize}
	stream.watchProbe()
	return stream
}

func (s *responseStream) Close() error {
	s.stopProbeTimer()
	return s.ReadCloser.Close()
}

func (s *responseStream) Read(p []byte) (int, error) {
	if s.err != nil {
		return 0, s.err
	}
	n, err := s.ReadCloser.Read(p)
	switch s.bytesRead += int64(n); {
	case s.bytesRead > s.maxSize:
		n, s.err = 0, s.request.failOversized(s.maxSize)
	case err == nil || err == io.EOF:
		s.err = err
	case s.request.attempt.ended.Load():
		s.err = s.request.attempt.call.newError(eventUnexpected, s.request.getLabel(), newMisuseError("a response body was read after its verb returned"))
	default:
		s.err = s.request.failTransport(transport.Sent, err)
	}
	if s.err != nil {
		s.stopProbeTimer()
	}
	return n, s.err
}
