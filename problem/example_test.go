package problem_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/problem"
)

func ExampleWrite() {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/orders", nil)

	problem.Write(w, r, errors.Join(
		fault.Invalid("amount", "must be above 0"),
		fault.Invalid("currency", "is required"),
	))

	fmt.Println(w.Code, w.Body)
	// Output:
	// 400 {"detail":"The request is not valid.","errors":[{"field":"amount","detail":"must be above 0"},{"field":"currency","detail":"is required"}],"outcome":"not_applied","status":400,"title":"Bad Request","type":"about:blank"}
}

type OrderTooLarge struct{ Limit int64 }

func (OrderTooLarge) Error() string    { return "the order is above the limit" }
func (OrderTooLarge) Kind() fault.Kind { return fault.Domain }

func (e OrderTooLarge) Problem() (typeURI, title string, members map[string]any) {
	return "https://example.com/problems/order-too-large", "Order too large", map[string]any{"limit": e.Limit}
}

func createOrder(*http.Request) error {
	return fmt.Errorf("create order: %w", OrderTooLarge{Limit: 5000})
}

func ExampleHandlerFunc() {
	mux := http.NewServeMux()
	mux.Handle("POST /orders", problem.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		if err := createOrder(r); err != nil {
			return err
		}
		w.WriteHeader(http.StatusCreated)
		return nil
	}))
	handler := problem.Recover(mux)

	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/orders", nil))
	fmt.Println(w.Code, w.Body)
	// Output:
	// 422 {"detail":"the order is above the limit","limit":5000,"outcome":"not_applied","status":422,"title":"Order too large","type":"https://example.com/problems/order-too-large"}
}
