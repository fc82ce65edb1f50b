package durable_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/sqlite"
	"github.com/outguard-dev/outguard/problem"
)

type Charge struct {
	Key    string
	Amount int64
}

type Payment struct{ ID string }

// adapter represents an adapter with a generated client.
type adapter struct {
	api    *outguard.System
	queued *durable.Operation[Charge, Payment]
}

func (a *adapter) Register(ctx context.Context, cmd Charge) (Payment, error) {
	send := func(outguard.KeyedContext) (Payment, error) { return Payment{ID: "pay-1"}, nil }
	return outguard.Keyed(ctx, a.api, cmd.Key, send, a.queued.Fallback(cmd.Key, cmd))
}

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "")
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "shop.db")
	sys, _ := outguard.NewSystem("bank", outguard.Config{})
	bank := &adapter{api: sys}

	queue, err := durable.Open(ctx, sqlite.File(path), durable.Config{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer queue.Close()
	register := durable.Define(queue, durable.Spec[Charge, Payment]{
		Name:      "bank.register",
		Method:    bank.Register,
		StatusURL: "/tickets/",
	})
	bank.queued = register // only for a method that falls back to the queue
	go func() {
		if err := queue.Run(ctx); err != nil {
			log.Fatal(err)
		}
	}()

	cmd := Charge{Key: "order-7", Amount: 1999}
	payment, err := register.Submit(ctx, cmd.Key, cmd)
	fmt.Println(payment.ID, err)
	// Output: pay-1 <nil>
}

// provider represents the port that two adapters implement.
type provider interface {
	Authorize(context.Context, Charge) (Payment, error)
	FindPayment(context.Context, Charge) (Payment, error)
}

func ExampleRoute() {
	payOrder := func(ctx context.Context, queue *durable.Queue, stripe, adyen provider, cmd Charge) (Payment, error) {
		pay := durable.Define(queue, durable.Spec[Charge, Payment]{
			Name: "pay",
			Routes: []durable.Route[Charge, Payment]{
				{Name: "stripe", Method: stripe.Authorize, LookUp: stripe.FindPayment},
				{Name: "adyen", Method: adyen.Authorize},
			},
		})
		payment, err := pay.Submit(ctx, cmd.Key, cmd)
		return payment, err
	}
	_ = payOrder
}

func ExampleOperation_SubmitTx() {
	createOrder := func(ctx context.Context, tx *sql.Tx, register *durable.Operation[Charge, Payment], cmd Charge) error {
		ticket, err := register.SubmitTx(ctx, tx, cmd.Key, cmd)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT INTO orders (id, ticket) VALUES ($1, $2)", cmd.Key, ticket)
		return err
	}
	_ = createOrder
}

func ExampleOperation_Result() {
	var register *durable.Operation[Charge, Payment]
	http.Handle("GET /tickets/{ticket}", problem.HandlerFunc(func(w http.ResponseWriter, r *http.Request) error {
		payment, err := register.Result(r.Context(), r.PathValue("ticket"))
		if err != nil {
			return err // 202 while it is pending
		}
		_, err = fmt.Fprintln(w, payment.ID)
		return err
	}))
}
