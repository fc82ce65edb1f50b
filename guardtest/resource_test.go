package guardtest_test

import (
	"net/http"
	"testing"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/guardtest"
	"github.com/outguard-dev/outguard/guardtest/internal/bankapi"
)

func TestProviderKeepsResources(t *testing.T) {
	p, adapter := serveAdapter(t)
	api := adapter.api
	_, err := outguard.Once(t.Context(), api, func(ctx outguard.OnceContext) (any, error) {
		first, _ := api.CreatePayout(ctx, bankapi.CreatePayoutRequest{Reference: "a", Amount: 5})
		second, err := api.CreatePayout(ctx, bankapi.CreatePayoutRequest{Reference: "b", Amount: 6})
		if err != nil || first.ID == second.ID || second.Amount != 6 || second.Status != bankapi.PayoutStatusPending {
			t.Fatalf("created %+v and %+v, %v", first, second, err)
		}
		if actual, err := api.GetPayout(ctx, first.ID); err != nil || actual.Reference != "a" || actual.Status != bankapi.PayoutStatusSucceeded {
			t.Errorf("GetPayout returned %+v, %v; expected the first payout, completed", actual, err)
		}
		assertList := func(reference *string, expected string) {
			t.Helper()
			page, err := api.ListPayouts(ctx, bankapi.ListPayoutsParams{Reference: reference})
			if err != nil {
				t.Fatal(err)
			}
			actual := ""
			for _, payout := range page.Data {
				if reference != nil || len(payout.Reference) == 1 { // a list with no filter also has the document's sample
					actual += payout.Reference
				}
			}
			if actual != expected {
				t.Errorf("the list has the references %q, expected %q", actual, expected)
			}
		}
		assertList(nil, "ba")
		assertList(new("a"), "a")
		assertList(new("c"), "")

		if err := api.DeletePayout(ctx, first.ID); err != nil {
			t.Fatal(err)
		}
		if _, err := api.GetPayout(ctx, first.ID); !hasStatus(err, http.StatusNotFound) {
			t.Errorf("GetPayout of a deleted payout returned %v, expected 404", err)
		}
		assertList(nil, "b")

		p.Reply("getPayout", bankapi.Payout{ID: "from the handler"})
		if actual, err := api.GetPayout(ctx, second.ID); err != nil || actual.ID != "from the handler" {
			t.Errorf("GetPayout returned %+v, %v; expected the handler's response", actual, err)
		}
		return nil, nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestActionChangesStateOnlyIfApplied(t *testing.T) {
	p, adapter := serveAdapter(t)
	p.Inject(guardtest.Rule{Fault: guardtest.ErrorBefore, Status: http.StatusConflict, Operation: "createRefund", Times: 1})
	for _, expected := range []string{"paid", "refunded"} {
		refundErr := adapter.Refund(t.Context(), "ch_1")
		if actual, err := adapter.Find(t.Context(), "ch_1"); err != nil || actual.Status != expected {
			t.Errorf("after Refund returned %v, Find returned %+v, %v; expected the status %s", refundErr, actual, err, expected)
		}
	}
}
