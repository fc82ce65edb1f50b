package soak

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// session is an HTTP/2 connection. Its bodies are too small to need flow control.
type session struct {
	socket

	mu         sync.Mutex // guards the fields below, and writes to the framer
	framer     *http2.Framer
	out        *bufio.Writer
	encoder    *hpack.Encoder
	block      bytes.Buffer
	accepted   uint32 // the highest stream ID that may be processed
	sentGoAway bool   // a GOAWAY frame has announced that no higher stream will be processed
}

func (p *provider) serveHTTP2(conn *net.TCPConn) {
	tlsConn := tls.Server(conn, p.tls)
	if _, err := io.CopyN(io.Discard, tlsConn, int64(len(http2.ClientPreface))); err != nil {
		return
	}
	s := &session{socket: socket{conn}, out: bufio.NewWriter(tlsConn)}
	s.framer, s.encoder = http2.NewFramer(s.out, tlsConn), hpack.NewEncoder(&s.block)
	s.framer.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	s.writeFrames(func() {
		_ = s.framer.WriteSettings()
		_ = s.framer.WriteWindowUpdate(0, 1<<30)
	})

	unfinished := map[uint32]*serverRequest{}
	for {
		frame, err := s.framer.ReadFrame()
		if err != nil {
			return
		}
		id, ended := frame.Header().StreamID, false
		switch f := frame.(type) {
		case *http2.SettingsFrame:
			if !f.IsAck() {
				s.writeFrames(func() { _ = s.framer.WriteSettingsAck() })
			}
		case *http2.PingFrame:
			s.writeFrames(func() { _ = s.framer.WritePing(true, f.Data) })
		case *http2.RSTStreamFrame:
			delete(unfinished, id)
		case *http2.DataFrame:
			ended = f.StreamEnded()
		case *http2.MetaHeadersFrame:
			sender, ok := s.acceptStream(id)
			if !ok {
				continue
			}
			if received := p.receiveRequest(sender, f.PseudoValue("path"), getIdempotencyKey(f)); received.fault.onHeaders {
				received.fault.handle(received)
			} else {
				unfinished[id], ended = received, f.StreamEnded()
			}
		}
		if received := unfinished[id]; ended && received != nil {
			delete(unfinished, id)
			p.active.Go(func() { received.fault.handle(received) })
		}
	}
}

func getIdempotencyKey(f *http2.MetaHeadersFrame) string {
	for _, field := range f.RegularFields() {
		if strings.EqualFold(field.Name, keyHeader) {
			return field.Value
		}
	}
	return ""
}

// writeFrames calls write under the lock and flushes. The read loop detects a write error.
func (s *session) writeFrames(write func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	write()
	_ = s.out.Flush()
}

func (s *session) acceptStream(id uint32) (*stream, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sentGoAway {
		return nil, false
	}
	st := &stream{session: s, id: id, previous: s.accepted}
	s.accepted = id
	return st, true
}

// stream is an HTTP/2 peer.
type stream struct {
	*session
	id, previous uint32
}

func (s *stream) writeResponse(r response) {
	s.writeFrames(func() {
		s.block.Reset()
		_ = s.encoder.WriteField(hpack.HeaderField{Name: ":status", Value: strconv.Itoa(r.status)})
		_ = s.encoder.WriteField(hpack.HeaderField{Name: "location", Value: r.location})
		_ = s.framer.WriteHeaders(http2.HeadersFrameParam{StreamID: s.id, BlockFragment: s.block.Bytes(), EndHeaders: true})
		_ = s.framer.WriteData(s.id, !r.truncated, []byte(r.getSentBody()))
	})
	if r.truncated {
		s.sendReset(http2.ErrCodeInternal)
	}
}

func (s *stream) sendReset(code http2.ErrCode) {
	s.writeFrames(func() { _ = s.framer.WriteRSTStream(s.id, code) })
}

// sendGoAway sends a GOAWAY frame whose last stream ID is this stream's if included is
// true, or else the previous stream's. An excluded stream must be the newest.
func (s *stream) sendGoAway(included bool) {
	s.writeFrames(func() {
		if !included {
			s.accepted = s.previous
		}
		s.sentGoAway = true
		_ = s.framer.WriteGoAway(s.accepted, http2.ErrCodeNo, nil)
	})
}
