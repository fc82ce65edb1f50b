package durabletest_test

import (
	"context"
	"database/sql"
	"testing"

	"github.com/outguard-dev/outguard/durable/durabletest"
)

const debitQuery = "UPDATE wallets SET balance = balance - $1 WHERE id = $2"

func TestBalanceChangeForDeclineIsReported(t *testing.T) {
	assertDrillFails(t, newPolledOperation(setDone(func(ctx context.Context, tx *sql.Tx, cmd Command, _ Payout, failure error) (err error) {
		if failure == nil {
			_, err = tx.ExecContext(ctx, debitQuery, cmd.Amount, cmd.Key)
		}
		return err
	})), "done", "changed a balance for the declined result")
}

func TestCorrectBalanceChangesPass(t *testing.T) {
	durabletest.Drill(t, newPolledOperation(setDone(func(ctx context.Context, tx *sql.Tx, cmd Command, p Payout, failure error) (err error) {
		execute := func(query string, args ...any) (rowCount int64) {
			if err != nil {
				return 0
			}
			var result sql.Result
			if result, err = tx.ExecContext(ctx, query, args...); err == nil {
				rowCount, err = result.RowsAffected()
			}
			return rowCount
		}
		execute("UPDATE wallets SET balance_held = balance_held - $1 WHERE id = $2", cmd.Amount, cmd.Key)
		if failure != nil {
			return err
		}
		const attemptFee = 30
		execute(debitQuery, attemptFee, cmd.Key)
		if execute("UPDATE orders SET is_sent = true WHERE key = $1 AND $2 = 'succeeded'", cmd.Key, p.Status) > 0 {
			execute(debitQuery, cmd.Amount, cmd.Key)
		}
		execute("UPDATE budgets SET funds = funds - $1 FROM orders WHERE orders.is_sent", cmd.Amount)
		return err
	})), Command{Key: "order-1", Amount: 1999})
}
