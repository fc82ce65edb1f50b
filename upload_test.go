package outguard_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// uploadStream streams a keyed write, and calls openStream in each attempt.
func (c client) uploadStream(ctx context.Context, openStream func() io.Reader) (string, error) {
	return outguard.Keyed(ctx, c, "k", func(ctx outguard.KeyedContext) (string, error) {
		stream := openStream()
		if c.sdk {
			return c.sendAsSDK(ctx, http.MethodPost, "/files", io.NopCloser(stream))
		}
		if err := c.getEngine().RewindReader(ctx, stream); err != nil {
			return "", err
		}
		response, err := c.getEngine().SendRequest(ctx, &engine.Request{
			Method: http.MethodPost, Class: engine.ClassKeyed, Target: "/files",
			Header: http.Header{keyHeader: {"k"}}, Stream: stream, Length: -1,
		})
		return string(response.Body), err
	})
}

func TestChangedStreamIsAborted(t *testing.T) {
	prefix := strings.Repeat("x", 5<<20) // larger than the buffer for an SDK's request body
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for second, same := range map[string]bool{"abc": true, "abd": false, "ab": false, "abcd": false} {
			b, bodies := startBank(t, applyCharge(resetConnection), respondPaid), []string{"abc", second}
			actual, err := connect(b, defaults).uploadStream(t.Context(), func() io.Reader {
				tail := bodies[0]
				bodies = bodies[1:]
				return strings.NewReader(prefix + tail)
			})
			if same {
				expectResult(t, actual, err, "paid")
				continue
			}
			expectMisuse(t, err, fault.Unknown)
			b.expectCounts(t, 1, 1)
		}
	})
}

func TestUnreadStreamIsSentByNextAttempt(t *testing.T) {
	b := startBank(t, respondPaid)
	stream := io.MultiReader(strings.NewReader("only once"))
	actual, err := b.newClient(t, outguard.Settings{Dial: newFailingDialer(1)}).uploadStream(t.Context(), func() io.Reader { return stream })
	expectResult(t, actual, err, "paid")
	if body := b.getRequests()[0].body; body != "only once" {
		t.Errorf("sent %q", body)
	}
}

func TestStalledStreamTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stalled, w := io.Pipe()
		defer w.Close()
		start := time.Now()
		_, err := startInMemoryBank(t, respondPaid).newClient(t, defaults).uploadStream(t.Context(), func() io.Reader { return stalled })
		expectFault(t, err, fault.Integration, fault.Unknown, fault.ErrTimeout)
		if elapsed := time.Since(start); elapsed > 11*time.Second {
			t.Errorf("took %v", elapsed)
		}
	})
}

func TestLocalReadErrorIsNotProviderFailure(t *testing.T) {
	errDisk := errors.New("disk failed")
	b := startBank(t, respondPaid)
	_, err := b.newClient(t, defaults).uploadStream(t.Context(), func() io.Reader {
		return io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errDisk))
	})
	expectFault(t, err, fault.Unexpected, fault.Unknown, errDisk)
	b.expectCounts(t, 0, 0)
}
