package engine

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
)

// decompressBody makes resp.Body yield the decoded content of a gzip or deflate response. net/http
// does that only for gzip, and only if the request has no Accept-Encoding of its own.
func decompressBody(resp *http.Response) {
	coding := resp.Header["Content-Encoding"]
	if len(coding) != 1 || resp.StatusCode == http.StatusPartialContent { // a range of compressed data cannot be decoded
		return
	}
	switch name := strings.ToLower(coding[0]); name {
	case "gzip", "x-gzip", "deflate":
		resp.Body = readCloser{&decompressor{source: resp.Body, isGzip: name != "deflate"}, resp.Body}
		resp.ContentLength, resp.Uncompressed = -1, true
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
	}
}

// decompressor reads the compression header on its first Read, so that creating it never blocks.
type decompressor struct {
	source  io.Reader
	isGzip  bool
	decoded io.Reader
	err     error // of reading the header; io.EOF for an empty body
}

func (d *decompressor) Read(p []byte) (int, error) {
	if d.decoded == nil && d.err == nil {
		d.decoded, d.err = d.openReader()
	}
	if d.err != nil {
		return 0, d.err
	}
	return d.decoded.Read(p)
}

func (d *decompressor) openReader() (io.Reader, error) {
	if d.isGzip {
		return gzip.NewReader(d.source)
	}
	// Some servers omit the zlib header (RFC 1950) that deflate requires.
	source := bufio.NewReader(d.source)
	header, err := source.Peek(2)
	switch {
	case len(header) == 0:
		return nil, err
	case err == nil && header[0]&0x0f == 8 && (uint(header[0])<<8|uint(header[1]))%31 == 0:
		return zlib.NewReader(source)
	default:
		return flate.NewReader(source), nil
	}
}
