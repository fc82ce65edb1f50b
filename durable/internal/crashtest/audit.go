package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/outguard-dev/outguard/durable/internal/store"
)

// paymentRecord combines what the caller, the store and the provider recorded for one payment.
type paymentRecord struct {
	reported     submitStatus // "" if its caller was killed first
	row          store.Row
	appliedCount int // according to the provider's ledger
	hookCount    int // committed completion hooks
}

func (f paymentRecord) isDuplicated() bool { return f.appliedCount > 1 || f.hookCount > 1 }

// isLost reports whether the queue dropped the payment or recorded a wrong outcome.
func (f paymentRecord) isLost() bool {
	switch f.row.State {
	case store.Succeeded:
		return f.appliedCount == 0 || f.hookCount == 0 || f.reported == rejected
	case store.Failed:
		return f.appliedCount > 0 || f.hookCount == 0 || f.reported == succeeded
	case store.Attention:
		return f.row.Operation != payout || f.reported == rejected || f.reported == succeeded && f.appliedCount == 0
	}
	return true
}

type auditResult struct {
	payments, lost, duplicated int
	states                     map[store.State]int
}

func auditPayments(ctx context.Context, writeStore *store.Store, b *bank, reported map[string]submitStatus) (auditResult, error) {
	records, err := collectPaymentRecords(ctx, writeStore, b, reported)
	result := auditResult{payments: len(records), states: map[store.State]int{}}
	for reference, record := range records {
		result.states[record.row.State]++
		switch {
		case record.isDuplicated():
			result.duplicated++
		case record.isLost():
			result.lost++
		default:
			continue
		}
		fmt.Printf("%s: reported as %q, stored as %q, applied %d times, %d hooks: %v\n", reference, record.reported, record.row.State, record.appliedCount, record.hookCount, record.row.History)
	}
	return result, err
}

func collectPaymentRecords(ctx context.Context, writeStore *store.Store, b *bank, reported map[string]submitStatus) (map[string]*paymentRecord, error) {
	records := map[string]*paymentRecord{}
	getRecord := func(reference string) *paymentRecord {
		if records[reference] == nil {
			records[reference] = &paymentRecord{}
		}
		return records[reference]
	}
	for reference, status := range reported {
		getRecord(reference).reported = status
	}
	for _, w := range b.provider.GetLedger(0).Writes {
		var p payment
		if err := json.Unmarshal(w.Body, &p); err != nil {
			return nil, err
		}
		getRecord(p.Reference).appliedCount++
	}
	for _, state := range []store.State{store.Pending, store.Attention, store.Succeeded, store.Failed} {
		rows, err := writeStore.ListRows(ctx, store.Filter{State: state, Limit: math.MaxInt32})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			getRecord(row.Key).row = row
		}
	}
	hooks, err := writeStore.DB.QueryContext(ctx, "SELECT reference FROM hooks")
	if err != nil {
		return nil, err
	}
	defer hooks.Close()
	for hooks.Next() {
		var reference string
		if err := hooks.Scan(&reference); err != nil {
			return nil, err
		}
		getRecord(reference).hookCount++
	}
	return records, hooks.Err()
}
