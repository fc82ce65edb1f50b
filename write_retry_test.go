package outguard_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
)

func TestUnkeyedWriteIsNotRetriedAfterLostResponse(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for _, injectedFault := range []step{resetConnection, respondStatus(502)} {
			b := startBank(t, applyCharge(injectedFault), respondPaid)
			expectFault(t, getError(connect(b, defaults).callOnce(t.Context())), fault.Integration, fault.Unknown)
			b.expectCounts(t, 1, 1)
		}

		b := startBank(t, respondPaid)
		actual, err := connect(b, outguard.Settings{Dial: newFailingDialer(2)}).callOnce(t.Context())
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 1, 1)
	})
}

func TestUnkeyedWriteTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, applyCharge(blockUntilCancelled), respondPaid)
		expectFault(t, getError(b.newClient(t, defaults).callOnce(t.Context())), fault.Integration, fault.Unknown, fault.ErrTimeout)
		b.expectCounts(t, 1, 1)
	})
}

func TestRetryReusesKey(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, applyCharge(resetConnection), respondStatus(500), respondPaid)
		actual, err := connect(b, defaults).callKeyed(t.Context(), "order-7")
		expectResult(t, actual, err, "paid")
		b.expectCounts(t, 3, 1)
		for _, received := range b.getRequests() {
			if key := received.Header.Values(keyHeader); len(key) != 1 || key[0] != "order-7" || received.body != "10 EUR" {
				t.Errorf("sent the key %q with %q", key, received.body)
			}
		}
	})

	b := startBank(t, respondPaid)
	c := b.newClient(t, defaults)
	for range 2 { // Once generates a new key for each call
		_, _ = outguard.Once(t.Context(), c, func(ctx outguard.OnceContext) (string, error) { return c.postPayment(ctx, "10 EUR") })
	}
	b.expectCounts(t, 2, 2)
	if key := b.getRequests()[0].Header.Get(keyHeader); len(key) != 36 {
		t.Errorf("generated the key %q, expected a UUID", key)
	}
}

func TestFirstAttemptIsStillRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := startInMemoryBank(t, applyCharge(blockUntilCancelled), respondStatus(409), respondPaid)
		actual, err := b.newClient(t, defaults).callKeyed(t.Context(), "k")
		expectResult(t, actual, err, "paid")

		b = startInMemoryBank(t, applyCharge(blockUntilCancelled), respondStatus(409))
		expectFault(t, getError(b.newClient(t, defaults).callKeyed(t.Context(), "k")), fault.Integration, fault.Unknown, fault.ErrAttemptsUsed)
		b.expectCounts(t, 3, 1)
	})
}

func TestTransportDoesNotReplay(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		for _, body := range []string{"10 EUR", ""} {
			b := startBank(t, respondAfter(20*time.Millisecond, respondPaid))
			c := connect(b, noRetry)
			runConcurrently(10, func(int) { _, _ = c.callRead(t.Context()) }) // leaves idle connections
			b.setScript(applyCharge(resetConnection))
			_, err := outguard.Keyed(t.Context(), c, "k", func(ctx outguard.KeyedContext) (string, error) { return c.postPayment(ctx, body) })
			expectFault(t, err, fault.Integration, fault.Unknown)
			b.expectCounts(t, 11, 1)
		}
	})
}

func TestConsumedStreamIsRewoundOrNotRetried(t *testing.T) {
	b := startBank(t, applyCharge(resetConnection), respondPaid)
	c := b.newClient(t, defaults)
	file := strings.NewReader("skipped, sent")
	_, _ = file.Seek(9, io.SeekStart)
	actual, err := c.uploadStream(t.Context(), func() io.Reader { return file })
	expectResult(t, actual, err, "paid")
	if requests := b.getRequests(); requests[0].body != "sent" || requests[1].body != "sent" {
		t.Errorf("sent %q, then %q", requests[0].body, requests[1].body)
	}

	b = startBank(t, applyCharge(respondStatus(503)), respondPaid)
	pipe := io.MultiReader(strings.NewReader("only once"))
	_, err = b.newClient(t, defaults).uploadStream(t.Context(), func() io.Reader { return pipe })
	expectFault(t, err, fault.Integration, fault.Unknown)
	if statusErr, ok := errors.AsType[*outguard.StatusError](err); !ok || statusErr.Status != 503 {
		t.Errorf("%q is not the first failure", err)
	}
	b.expectCounts(t, 1, 1)
}

func TestEachAttemptIsSignedAgain(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b, signatureCount := startBank(t, applyCharge(resetConnection), respondPaid), 0
		actual, err := connect(b, outguard.Settings{Sign: func(req *http.Request, body []byte) error {
			signatureCount++
			req.Header.Add("Signature", fmt.Sprint(signatureCount, req.Header.Get(keyHeader), string(body)))
			req.URL.RawQuery += "nonce=" + strconv.Itoa(signatureCount)
			return nil
		}}).callKeyed(t.Context(), "k")
		expectResult(t, actual, err, "paid")
		if received := b.getRequests()[1]; strings.Join(received.Header["Signature"], "|") != "2k10 EUR" || received.URL.RawQuery != "nonce=2" {
			t.Errorf("the retry has the signature %q and the query %q", received.Header["Signature"], received.URL.RawQuery)
		}
	})
}

func TestUndecodableSuccessIsApplied(t *testing.T) {
	runWithEachClient(t, func(t *testing.T, connect connector) {
		b := startBank(t, applyCharge(respondWith(200, "garbled")), respondPaid)
		_, err := connect(b, defaults).callKeyed(t.Context(), "k")
		expectFault(t, err, fault.Integration, fault.Applied, errMalformed)
		b.expectCounts(t, 1, 1)
		if !strings.Contains(err.Error(), "200") {
			t.Errorf("%q lacks the status", err)
		}
	})
}
