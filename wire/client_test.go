package wire_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/wire"
)

// newLoopbackClient returns a client of a new server that responds with handler.
func newLoopbackClient(t *testing.T, handler http.HandlerFunc) *wire.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := wire.NewClient(outguard.Config{}, wire.API{System: "ledger", Server: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.System().Close)
	return client
}

func newReadOperation(format wire.Format) *wire.Operation {
	return &wire.Operation{
		Method: http.MethodGet, Path: "/entries", Class: wire.Read,
		Successes: []wire.Response{{Status: "200", Format: format}}, Redirects: []int{http.StatusNotModified},
	}
}

func readResult[T any](t *testing.T, client *wire.Client, format wire.Format) (T, error) {
	return outguard.Read(t.Context(), client, func(ctx outguard.ReadContext) (result T, err error) {
		err = client.Do(ctx, newReadOperation(format), wire.Input{}, &result)
		return result, err
	})
}

func TestUndeclaredNoContentInOtherFormats(t *testing.T) {
	client := newLoopbackClient(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusNoContent)
	})
	if _, err := readResult[int64](t, client, wire.Text); !errors.Is(err, wire.ErrNoBody) {
		t.Errorf("text: actual %v, expected ErrNoBody", err)
	}
	if _, err := readResult[wire.Events[string]](t, client, wire.EventStream); !errors.Is(err, wire.ErrNoBody) {
		t.Errorf("events: actual %v, expected ErrNoBody", err)
	}
}

func TestCompressedBytesAreNeverReturnedAsText(t *testing.T) {
	for coding, isCompressed := range map[string]bool{"BR": true, "gzip, br": true, "gzip,gzip": true, "identity": false, "UTF-8": false} {
		client := newLoopbackClient(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", coding)
			_, _ = io.WriteString(w, "\x0b")
		})
		if text, err := readResult[string](t, client, wire.Text); (err != nil) != isCompressed {
			t.Errorf("%s: actual %q and %v, expected an error: %t", coding, text, err, isCompressed)
		}
	}
}

func TestPagingEndsWhenCallerModifiesItems(t *testing.T) {
	const maxItemCount = 300
	client := newLoopbackClient(t, func(w http.ResponseWriter, r *http.Request) {
		pageNumber, _ := strconv.Atoi(r.FormValue("page"))
		w.Header().Set("Link", "<?page="+strconv.Itoa(pageNumber+1)+">; rel=next")
		_, _ = io.WriteString(w, `[{"id":"e1"}]`)
	})
	paging, itemCount := wire.Paging{Page: (*[]map[string]string)(nil), Link: true}, 0
	for item, err := range wire.Pages[map[string]string](t.Context(), client, newReadOperation(wire.JSON), wire.Input{}, paging) {
		if err != nil && strings.Contains(err.Error(), "no new items") {
			return
		}
		if itemCount++; err != nil || itemCount > maxItemCount {
			break
		}
		item["state"] = "processed"
	}
	t.Errorf("actual %d items, expected an error about pages with no new items", itemCount)
}

func TestNotModifiedPageIsNoEmptyList(t *testing.T) {
	client := newLoopbackClient(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) })
	ctx := wire.WithHeader(t.Context(), "If-None-Match", `"1"`)
	var lastErr error
	for _, err := range wire.Pages[string](ctx, client, newReadOperation(wire.JSON), wire.Input{}, wire.Paging{Page: (*[]string)(nil), Link: true}) {
		lastErr = err
	}
	if !errors.Is(lastErr, wire.ErrNoBody) {
		t.Errorf("actual %v, expected ErrNoBody", lastErr)
	}
}
