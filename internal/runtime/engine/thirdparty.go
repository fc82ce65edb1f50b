package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/outguard-dev/outguard/internal/profile"
	"github.com/outguard-dev/outguard/internal/runtime/transport"
)

// maxBufferedBody is the longest body of a third-party request that is compared with
// the first attempt's before it is sent. A longer body is compared while it streams.
const maxBufferedBody = 4 << 20

// NewHTTPClient implements outguard.System.HTTPClient.
func (s *System) NewHTTPClient() *http.Client {
	return &http.Client{Transport: roundTripper{s}, CheckRedirect: disableRedirects}
}

// roundTripper sends the requests of a third-party client, such as an SDK.
type roundTripper struct{ system *System }

// CloseIdleConnections is called by the http.Client method of the same name.
func (t roundTripper) CloseIdleConnections() { t.system.policies.Load().pool.Close() }

func (t roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	r := &request{Request: *req, ctx: req.Context(), url: req.URL.String()}
	r.Method = cmp.Or(r.Method, http.MethodGet)
	r.attempt = t.system.findAttempt(r.ctx)
	if err := r.bufferBody(req); err != nil {
		if r.attempt != nil {
			return nil, r.failTransport(transport.Invalid, err)
		}
		return nil, err
	}
	if r.isTokenRequest() {
		return t.system.sendTokenRequest(r)
	}
	if r.attempt == nil {
		return nil, t.system.newOutsideVerbError(r.getLabel())
	}
	if req.Response != nil {
		// The client's own redirect policy follows a redirect that followRedirects did not.
		return nil, r.attempt.call.newError(eventRedirected, r.getLabel(), errors.New("redirect not followed"))
	}
	r.assignClass()
	if clientID := t.system.tokenClientID.Load(); clientID != nil {
		r.hasOAuthToken, r.oauthClientID = true, *clientID
	}
	r.exchange = r.attempt.beginExchange(r)

	resp, err := r.authorizeAndSend()
	if err != nil {
		return nil, err
	}
	maxSize := r.attempt.call.policies.MaxResponseSize
	switch {
	case r.isSuccess(resp):
		resp.Body = r.streamSuccessBody(resp, maxSize)
	case resp.StatusCode/100 == 2:
		defer resp.Body.Close()
		return nil, r.readErrorResponse(resp) // the client would decode it as a success
	default:
		_ = r.readErrorResponse(resp) // the client creates its own error; r.exchange keeps this one
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxSize)
		r.attempt.closeAtEnd(resp.Body)
	}
	resp.Request = req
	return resp, nil
}

// bufferBody reads up to maxBufferedBody bytes of req's body. A longer body becomes r.stream.
func (r *request) bufferBody(req *http.Request) error {
	if req.Body == nil || req.Body == http.NoBody {
		r.ContentLength = 0
		return nil
	}
	if req.GetBody != nil && req.ContentLength > 0 && req.ContentLength <= maxBufferedBody {
		// A body with GetBody is in memory, so reading it cannot block.
		defer req.Body.Close()
		body := make([]byte, req.ContentLength+1) // the extra byte detects a longer body
		n, err := io.ReadFull(req.Body, body)
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			err = nil
		}
		return r.setBody(body[:n], err)
	}
	stopAfterFunc := context.AfterFunc(r.ctx, func() { _ = req.Body.Close() })
	closeBody := func() {
		if stopAfterFunc() {
			_ = req.Body.Close()
		}
	}
	var buffer bytes.Buffer
	buffer.Grow(int(min(max(req.ContentLength, 0), maxBufferedBody)) + bytes.MinRead)
	_, err := buffer.ReadFrom(io.LimitReader(req.Body, maxBufferedBody+1))
	if err == nil && buffer.Len() > maxBufferedBody && r.attempt != nil {
		// The body is closed when the request's context or the attempt ends.
		r.stream, r.prefixHash = io.MultiReader(&buffer, req.Body), maphash.Bytes(keySeed, buffer.Bytes())
		r.ContentLength = cmp.Or(req.ContentLength, -1)
		r.attempt.closeAtEnd(closerFunc(closeBody))
		return nil
	}
	closeBody()
	return r.setBody(buffer.Bytes(), err)
}

// setBody stores the result of reading the request's whole body.
func (r *request) setBody(body []byte, readErr error) error {
	if readErr == nil && r.ContentLength > 0 && int64(len(body)) != r.ContentLength && r.attempt != nil {
		readErr = fmt.Errorf("%w: it has %d of its %d bytes", errNotRepeatable, len(body), r.ContentLength)
	}
	if readErr != nil {
		return fmt.Errorf("reading the request's body: %w", readErr)
	}
	r.body, r.ContentLength = body, int64(len(body))
	return nil
}

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}

// parseFormBody returns nil unless the body is a URL-encoded form.
func (r *request) parseFormBody() url.Values {
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType != "application/x-www-form-urlencoded" {
		return nil
	}
	values, _ := url.ParseQuery(string(r.body))
	return values
}

// assignClass sets the request's class from the settings, and its idempotency key header.
func (r *request) assignClass() {
	c := r.attempt.call
	path := r.URL.EscapedPath()
	var isListed bool
	if r.pathTemplate, isListed = c.policies.Writes.matchRequest(r.Method, path); !isListed {
		if r.pathTemplate, isListed = c.policies.Reads.matchRequest(r.Method, path); isListed || profile.IsSafeMethod(r.Method) {
			r.class = ClassRead
			return
		}
	}
	profile := &c.policies.Profile
	if !profile.SupportsMethod(r.Method) {
		return
	}
	switch {
	case profile.Header != "" && c.verb == VerbKeyed:
		if profile.DeclaredOnly && r.Header.Get(profile.Header) == "" {
			return
		}
		// A key that the client generated itself would differ on the next attempt.
		header := make(http.Header, len(r.Header)+1)
		for name, values := range r.Header {
			if !strings.EqualFold(name, profile.Header) {
				header[name] = values
			}
		}
		header.Set(profile.Header, c.key)
		r.Header, r.class = header, ClassKeyed
	case profile.Header != "" && r.Header.Get(profile.Header) != "":
		r.class, r.sentKey = ClassKeyed, r.Header.Get(profile.Header)
	case profile.Member != "":
		if key := r.getBodyProperty(profile.Member); key != "" && (key == c.key || c.verb != VerbKeyed) {
			r.class, r.sentKey = ClassKeyed, key
		}
	}
}

// getBodyProperty returns a top-level string property of a form or JSON body, or "".
func (r *request) getBodyProperty(name string) (value string) {
	if form := r.parseFormBody(); form != nil {
		return form.Get(name)
	}
	var properties map[string]jsontext.Value
	if json.Unmarshal(r.body, &properties, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil || json.Unmarshal(properties[name], &value) != nil {
		return ""
	}
	return value
}
