package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/wire/internal/codec"
)

// The memory for decoding one response is limited to memoryFactor times limits.reply, or to
// minMemoryLimit bytes if that is more.
const (
	memoryFactor   = 4
	minMemoryLimit = 16 << 20
)

// compressionPattern matches the content codings that compress. Servers also put charsets in that header.
var compressionPattern = regexp.MustCompile(`(?i)\b(br|zstd|compress|gzip|deflate)\b`)

func (f Format) isStreamed() bool { return f == Binary || f == EventStream || f == JSONLines }

// success is a successful response, with the options for decoding it.
type success struct {
	engine.Response
	options    codec.Options
	isComplete bool // Body holds the whole body
}

func newSuccess(ctx context.Context, response engine.Response, zone *time.Location) success {
	maxMemory := max(min(response.Limit, math.MaxInt64/memoryFactor)*memoryFactor, minMemoryLimit)
	return success{response, codec.Options{Context: ctx, MaxMemory: maxMemory, Zone: zone}, response.Stream == nil}
}

// decodeResult decodes the response to r into *out, which is either the body's value
// or a pointer to the operation's result struct.
func (s *success) decodeResult(r *request, out any) error {
	result := reflect.ValueOf(out).Elem()
	target, declared := result, findResponse(r.op.Successes, s.Status)
	defaultSuccess := findDefaultSuccess(r.op)
	if defaultSuccess.Field != "" {
		result.Set(reflect.New(result.Type().Elem()))
		result.Elem().Field(0).SetInt(int64(s.Status))
	}
	if declared == nil && defaultSuccess.Field == "" {
		declared = defaultSuccess
	}
	var err error
	switch {
	case s.Status == http.StatusNotModified:
		if r.Header.Get("If-None-Match") != "" || r.Header.Get("If-Modified-Since") != "" {
			return nil
		}
		err = ErrNoBody // the caller has no cached value
	case declared == nil:
		if err = s.readStream(); err == nil && isBlank(s.Body) {
			err = ErrNoBody
		} else if err == nil {
			err = errors.New("the status matches none of the success responses that the document declares")
		}
	case declared.Format == NoBody:
		return nil
	case declared.Field != "":
		target = result.Elem().FieldByName(declared.Field)
		fallthrough
	default:
		err = s.decodeResponse(declared, target)
	}
	if err == nil {
		return nil
	}
	result.SetZero()
	if s.hasNoBody() && declared != nil && !strings.Contains(declared.Status, strconv.Itoa(s.Status)) {
		err = ErrNoBody
	}
	var partialBody any
	if _, isMismatch := errors.AsType[*codec.Error](err); isMismatch {
		partialBody = decodePartially(declared.Format, s.Header, s.Body, target.Type(), s.options)
	}
	return s.failDecoding("the body", s.Body, partialBody, err)
}

// hasNoBody reports whether the body is known to be empty, without reading a stream.
func (s *success) hasNoBody() bool {
	return s.Status == http.StatusNoContent || s.Header.Get("Content-Length") == "0" || s.isComplete && isBlank(s.Body)
}

// failDecoding returns the call's error for raw, which is called name in the error's text.
func (s *success) failDecoding(name string, raw []byte, partialBody any, cause error) error {
	if cause = formatDecodeError(name, cause); errors.Is(cause, codec.ErrMemoryLimit) {
		cause = fmt.Errorf("%s needs more than %d bytes of memory when decoded; request less data, or raise limits.reply", name, s.options.MaxMemory)
	}
	err := &DecodeError{Status: s.Status, Header: s.Header, Raw: s.CopyErrorBody(raw), Body: partialBody, cause: cause}
	if errors.Is(cause, ErrNoBody) {
		return s.FailWithoutBody(err)
	}
	return s.FailDecoding(err)
}

// findDefaultSuccess returns the first success response that has a body. It is used for
// a status that the document does not declare, such as 201 instead of 200.
func findDefaultSuccess(op *Operation) *Response {
	for i := range op.Successes {
		if op.Successes[i].Format != NoBody {
			return &op.Successes[i]
		}
	}
	return &Response{Format: NoBody}
}

func (s *success) decodeResponse(declared *Response, target reflect.Value) error {
	if declared.Format == Binary {
		target.Set(reflect.ValueOf(s.Stream))
		return nil
	}
	if header := s.Header["Content-Encoding"]; len(header) > 0 {
		if codings := compressionPattern.FindAllString(strings.Join(header, ","), 4); codings != nil {
			return fmt.Errorf("the Content-Encoding %s is not supported; request gzip or deflate", strings.Join(codings, ", "))
		}
	}
	if declared.Format.isStreamed() {
		return target.Addr().Interface().(stream).attachResponse(*s)
	}
	if err := s.readStream(); err != nil {
		return err
	}
	if target.Kind() == reflect.Pointer && !declared.Nullable {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	return decodeBody(declared.Format, s.Header, s.Body, target, s.options)
}

// readStream reads s.Stream, if there is one, into s.Body.
func (s *success) readStream() (err error) {
	if s.Stream != nil {
		s.Body, err = io.ReadAll(io.LimitReader(s.Stream, s.Limit+1))
		s.isComplete = err == nil
	}
	if err == nil && int64(len(s.Body)) > s.Limit {
		return fmt.Errorf("its body exceeds limits.reply, %d bytes", s.Limit)
	}
	return err
}

func wrapOversized(response engine.Response, cause error) error {
	return &DecodeError{Status: response.Status, Header: response.Header, Raw: response.CopyErrorBody(response.Body), cause: cause}
}

// errorDecoder decodes the error responses to a request for the runtime.
type errorDecoder request

func (r *errorDecoder) DecodeError(status int, header http.Header, body []byte) any {
	declared := findResponse(r.op.Failures, status)
	if declared == nil || declared.Body == nil || isBlank(body) {
		return nil
	}
	options := codec.Options{MaxMemory: max(memoryFactor*int64(len(body)), minMemoryLimit), Zone: r.zone}
	target := reflect.New(reflect.TypeOf(declared.Body).Elem())
	if decodeBody(declared.Format, header, body, target.Elem(), options) != nil {
		return decodePartially(declared.Format, header, body, target.Type(), options)
	}
	return target.Interface()
}
