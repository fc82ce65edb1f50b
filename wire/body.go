package wire

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
	"github.com/outguard-dev/outguard/wire/internal/style"
)

var defaultMediaTypes = [...]string{
	JSON:      "application/json",
	Form:      "application/x-www-form-urlencoded",
	Multipart: "multipart/form-data",
	XML:       "application/xml",
	Text:      "text/plain",
	Binary:    "application/octet-stream",
}

func (c *Client) setBody(ctx context.Context, r *request, body any, key *codec.Key) error {
	content := &r.op.Body
	v := reflect.ValueOf(body)
	if !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.IsNil() {
		switch {
		case key != nil:
			v = reflect.ValueOf(struct{}{})
		case content.Required:
			return codec.NewError("is required")
		case content.Format == Form && (r.Method == http.MethodPost || r.Method == http.MethodPut || r.Method == http.MethodPatch):
			v = reflect.ValueOf(struct{}{}) // servers reject an empty form that has no Content-Type
		default:
			return nil
		}
	}
	media := cmp.Or(content.Media, defaultMediaTypes[content.Format])
	var err error
	switch content.Format {
	case JSON:
		r.Body, err = codec.EncodeJSON(v, codec.Wire, key)
	case Binary:
		if key != nil {
			return codec.NewError("is sent as raw bytes, so the idempotency key cannot be added to it")
		}
		err = c.setStreamBody(ctx, r, body.(io.Reader))
	default:
		var node codec.Node
		if node, err = codec.BuildTree(v, key); err == nil {
			media, err = c.setTreeBody(ctx, r, &node, media)
		}
	}
	r.Header["Content-Type"] = []string{media}
	return err
}

func (c *Client) setStreamBody(ctx context.Context, r *request, body io.Reader) error {
	body = makeRepeatable(body)
	if err := c.engine.RewindReader(ctx, body); err != nil {
		return err
	}
	r.Stream, r.Length = body, style.GetRemainingSize(body)
	return nil
}

// makeRepeatable wraps a bytes.Buffer in a reader that does not drain it, so that a retry sends the same bytes.
func makeRepeatable(r io.Reader) io.Reader {
	if buffer, ok := r.(*bytes.Buffer); ok {
		return bytes.NewReader(buffer.Bytes())
	}
	return r
}

// setTreeBody encodes a non-JSON body and returns its complete Content-Type.
func (c *Client) setTreeBody(ctx context.Context, r *request, node *codec.Node, media string) (_ string, err error) {
	switch content := &r.op.Body; content.Format {
	case Form:
		form := make(style.Pairs, 0, 256)
		err = form.AddForm(node, r.op.getPropertyEncoding)
		r.Body = form
	case XML:
		r.Body, err = codec.EncodeXML(node, plan.XML{Name: content.Root, Namespace: content.Namespace, Prefix: content.Prefix, Item: content.Item})
	case Multipart:
		return c.setMultipartBody(ctx, r, node, media)
	default:
		var text string
		text, err = node.FormatText()
		r.Body = []byte(text)
	}
	return media, err
}

func (c *Client) setMultipartBody(ctx context.Context, r *request, node *codec.Node, media string) (string, error) {
	parts, err := style.NewMultipart(node, r.op.getPropertyEncoding)
	if err != nil {
		return "", err
	}
	files, mayBlock := parts.GetFileReaders(), false
	for _, file := range files {
		*file = makeRepeatable(*file)
		mayBlock = mayBlock || !isInMemory(*file)
		if err := c.engine.RewindReader(ctx, *file); err != nil {
			return "", err
		}
	}
	if body, length := parts.OpenBody(); len(files) > 0 && (length > maxBufferedBodySize || mayBlock) {
		r.Stream, r.Length = body, length
	} else {
		r.Body = make([]byte, length)
		_, err = io.ReadFull(body, r.Body)
	}
	return media + "; boundary=" + parts.Boundary, err
}

// maxBufferedBodySize is the largest body, in bytes, that is cheaper to copy than to stream.
const maxBufferedBodySize = 64 << 10

func isInMemory(r io.Reader) bool {
	switch r.(type) {
	case *bytes.Reader, *strings.Reader:
		return true
	default:
		return false
	}
}
