package engine

import (
	"io"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// HTTP/2 may read a request's body after its round trip has failed.
func TestLateReadOfAbandonedUploadLeavesStreamUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := strings.NewReader("10 EUR")
		a := &Attempt{call: &call{mu: new(sync.Mutex)}}
		u := (&request{ctx: t.Context(), attempt: a, stream: stream}).newUpload()
		a.markEnded()
		_, err := io.ReadAll(u)
		if synctest.Wait(); err == nil || stream.Len() != len("10 EUR") {
			t.Errorf("actual error %v and %d unread bytes, expected an error and an unread stream", err, stream.Len())
		}
	})
}
