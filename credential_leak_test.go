package outguard_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// formatErrorTree returns the messages of err and of every error that it wraps.
func formatErrorTree(err error) string {
	text := fmt.Sprintf("%+v\n", err)
	if inner := errors.Unwrap(err); inner != nil {
		text += formatErrorTree(inner)
	} else if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			text += formatErrorTree(inner)
		}
	}
	return text
}

func TestErrorContainsNoCredential(t *testing.T) {
	respondInvalidHTTP := func(received *receivedRequest) {
		conn, _, _ := http.NewResponseController(received.w).Hijack()
		_, _ = io.WriteString(conn, received.RequestURI+"\r\n\r\n")
		_ = conn.Close()
	}
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for _, b := range []*bank{
			newUnreachableBank(), startBank(t, resetConnection), startBank(t, respondInvalidHTTP), startBank(t, respondWith(401, "bad key s3cret")),
			startBank(t, respondStatus(302, "Location", "http://127.0.0.1:1/?api_key=s3cret")),
		} {
			c := connect(b, defaults)
			_, err := outguard.Read(t.Context(), c, func(ctx outguard.ReadContext) (string, error) {
				return c.sendRequest(ctx, engine.ClassRead, "GET", "/orders?api_key=s3cret", "")
			})
			expectFault(t, err, fault.Integration, fault.NotApplied)
			if text := formatErrorTree(err); strings.Contains(text, "s3cret") || !strings.Contains(text, "bank: GET") {
				t.Errorf("the error messages are:\n%s", text)
			}
		}
	})
}

func TestRedirectsStayWithinTheOrigin(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		otherHost := startBank(t, respondPaid)
		b := startBank(t, respondStatus(307, "Location", "/moved"), respondStatus(302, "Location", otherHost.url))
		expectFault(t, getError(connect(b, defaults).callRead(t.Context())), fault.Integration, fault.NotApplied)
		b.expectCounts(t, 2, 0)
		otherHost.expectCounts(t, 0, 0)

		for _, code := range []int{301, 302, 303, 307, 308} {
			b := startBank(t, respondStatus(code, "Location", "/moved"), respondPaid, applyCharge(respondStatus(code, "Location", "/moved")))
			c := connect(b, defaults)
			actual, err := c.callRead(t.Context())
			expectResult(t, actual, err, "paid")
			expectFault(t, getError(c.callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown)
			b.expectCounts(t, 3, 1)
		}

		loop := startBank(t, respondStatus(302, "Location", "/orders"))
		expectFault(t, getError(connect(loop, defaults).callRead(t.Context())), fault.Integration, fault.NotApplied)
		loop.expectCounts(t, 11, 0)
	})
}
