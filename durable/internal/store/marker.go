package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

// SendMarker is a file beside a database that names the row version of the latest recorded
// request. If the database lacks that version, an older copy has overwritten it, which the
// database file's identity does not show. The methods do nothing on a nil SendMarker.
type SendMarker struct{ File *os.File }

// markerSize is the size of every write to the file, so that each replaces the previous one.
const markerSize = 80

type markedSend struct {
	ticket                 string
	version, updatedMillis int64
}

func (m *SendMarker) writeLine(text string) error {
	if m == nil {
		return nil
	}
	_, err := m.File.WriteAt(fmt.Appendf(nil, "%-*s\n", markerSize-1, text), 0)
	return err
}

func (m *SendMarker) clearSend() error { return m.writeLine("") }

// RecordSend records that the version of r has been committed.
func (m *SendMarker) RecordSend(r *Row) error {
	return m.writeLine(fmt.Sprint(r.Ticket, " ", r.Version, " ", r.Updated.UnixMilli()))
}

func (m *SendMarker) readSend() (send markedSend, found bool) {
	if m == nil {
		return send, false
	}
	data := make([]byte, markerSize)
	n, _ := m.File.ReadAt(data, 0) // the file is empty until the first send
	_, err := fmt.Sscan(string(data[:n]), &send.ticket, &send.version, &send.updatedMillis)
	return send, err == nil
}

// clearBefore clears a marker whose row may be deleted because it was closed before the given time.
func (m *SendMarker) clearBefore(before time.Time) error {
	if send, found := m.readSend(); found && send.updatedMillis < before.UnixMilli() {
		return m.clearSend()
	}
	return nil
}

func (m *SendMarker) closeFile() error {
	if m == nil {
		return nil
	}
	return m.File.Close()
}

func (s *Store) hasLostSend(ctx context.Context) (bool, error) {
	send, found := s.SendMarker.readSend()
	if !found {
		return false, nil
	}
	r, err := s.GetRow(ctx, send.ticket)
	if err != nil && !errors.Is(err, ErrNoTicket) {
		return false, err
	}
	// A second read differs if the first overlapped a write of another process.
	again, _ := s.SendMarker.readSend()
	return r.Version < send.version && again == send, nil
}
