package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Class says which verb an operation needs.
type Class uint8

const (
	// ClassOnce is a write that must not be repeated.
	ClassOnce Class = iota
	// ClassKeyed is a write that the provider deduplicates by the call's key.
	ClassKeyed
	// ClassIdempotent is a write that is safe to repeat with no key.
	ClassIdempotent
	// ClassRead changes nothing.
	ClassRead
)

// Request is one request of a generated client.
type Request struct {
	Method   string
	Template string // the document's path, such as "/orders/{id}"; it replaces the URL in errors
	Class    Class
	Server   string // the document's server URL, which the base_url setting replaces
	Target   string // the escaped path and query, appended to the server URL as text
	Header   http.Header
	Key      string // the idempotency key that it carries, logged if the write is in doubt

	Body   []byte    // the engine may retain it until the call ends
	Stream io.Reader // replaces Body; read only between SendRequest and the end of the attempt
	Length int64     // of Stream, or -1 if not known

	// HasOAuthToken means that Header contains a token that changes when it is refreshed.
	HasOAuthToken bool
	OAuthClientID string // of the flow that issued the token, if it is known
	// Redirects are the 3xx statuses that are successes. They are not followed.
	Redirects []int
	// Streamed requests Response.Stream instead of Response.Body.
	Streamed bool
	// Buffer, if not nil, is empty and receives the body of a success.
	Buffer *bytes.Buffer
	// Schema may be nil.
	Schema Schema
	// Errors decodes the body of a response that is not a success. It may be nil.
	Errors ErrorDecoder
	// WrapOversized, if not nil, attaches a success whose Body exceeds Limit to the cause of its error.
	WrapOversized func(response Response, cause error) error
}

// ErrorDecoder returns a pointer to the typed body that the document declares for
// an error response, or nil if it declares none or the body does not match.
type ErrorDecoder interface {
	DecodeError(status int, header http.Header, body []byte) any
}

// Response is a 2xx response, or one of Request.Redirects.
type Response struct {
	Status int
	Header http.Header
	// Body is the whole body, within Limit. The receiver owns it.
	Body []byte
	// Stream is the unread body, with no size limit. Its errors are classified, and
	// the engine closes it when the attempt ends.
	Stream io.ReadCloser
	// Limit is limits.reply, which also applies to one item of a stream.
	Limit int64

	request *request
}

// FailDecoding records that the response cannot be decoded, and returns the caller's
// error. The text of cause is shown, so it must not quote the body.
func (r Response) FailDecoding(cause error) error { return r.request.failDecoding(cause) }

// FailWithoutBody is like FailDecoding for a response that the document does not declare, and
// that has no body. The provider has not failed.
func (r Response) FailWithoutBody(cause error) error {
	return r.request.failSuccess(eventNoBody, fmt.Errorf("status %d: %w", r.Status, cause))
}

// FailStream is like FailDecoding for an error that the provider reported inside Stream.
func (r Response) FailStream(cause error) error {
	return r.request.failSuccess(eventStreamError, cause)
}

// CopyErrorBody returns a copy of body for an error, truncated to limits.error_body.
func (r Response) CopyErrorBody(body []byte) []byte {
	return bytes.Clone(body[:min(int64(len(body)), r.request.attempt.call.policies.MaxErrorBodySize)])
}

var errNoBaseURL = errors.New("the server URL is not an absolute http or https URL; set base_url for this system")

// SendRequest sends a generated client's request under the verb of ctx, and returns
// a successful response. Any other status is an error. Every error is already classified,
// and must reach the caller unchanged.
func (s *System) SendRequest(ctx context.Context, req *Request) (Response, error) {
	r := &request{
		ctx:           ctx,
		writeLabels:   writeLabels{req.Template, req.Target, req.Key},
		class:         req.Class,
		body:          req.Body,
		errorDecoder:  req.Errors,
		schema:        req.Schema,
		redirects:     req.Redirects,
		hasOAuthToken: req.HasOAuthToken,
		oauthClientID: req.OAuthClientID,
	}
	r.Method, r.Header, r.ContentLength = req.Method, req.Header, int64(len(req.Body))
	if req.Stream != nil && req.Length != 0 {
		r.stream, r.ContentLength = req.Stream, req.Length
	}
	if r.Header == nil {
		r.Header = http.Header{}
	}
	if r.attempt = s.findAttempt(ctx); r.attempt == nil {
		return Response{}, s.newOutsideVerbError(r.getLabel())
	}
	p := r.attempt.call.policies
	r.url = strings.TrimRight(cmp.Or(p.BaseURL, req.Server), "/") + req.Target
	var err error
	if r.URL, err = url.Parse(r.url); err != nil || r.URL.Host == "" || r.URL.Scheme != "https" && r.URL.Scheme != "http" {
		return Response{}, r.failUnsent(eventUnexpected, errNoBaseURL)
	}
	if user := r.URL.User; user != nil && r.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		r.SetBasicAuth(user.Username(), password) // as http.Client does
	}

	resp, err := r.authorizeAndSend()
	if err != nil {
		return Response{}, err
	}
	decompressBody(resp)
	if !r.isSuccess(resp) && !slices.Contains(req.Redirects, resp.StatusCode) {
		defer resp.Body.Close()
		return Response{}, r.readErrorResponse(resp)
	}
	response := Response{Status: resp.StatusCode, Header: resp.Header, Limit: p.MaxResponseSize, request: r}
	if req.Streamed {
		response.Stream = r.streamSuccessBody(resp, math.MaxInt64)
	} else {
		response.Body, err = r.readSuccessBody(resp, req.Buffer)
	}
	if int64(len(response.Body)) > response.Limit {
		cause := newOversizedError(response.Limit)
		if req.WrapOversized != nil {
			cause = req.WrapOversized(response, cause)
		}
		return response, r.failDecoding(cause)
	}
	return response, err
}
