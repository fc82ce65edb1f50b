package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// errViolation means that the ledgers contradict the guarantee.
var errViolation = errors.New("an order was charged twice, or its reported outcome is wrong")

// countCharges returns the number of charges of each order in all ledgers.
func countCharges(banks []*bank, orderCount int) ([]int, error) {
	counts := make([]int, orderCount)
	for _, b := range banks {
		ledger := b.provider.GetLedger(0)
		if ledger.EvictedCount > 0 {
			return nil, fmt.Errorf("the ledger of %s has evicted %d writes; reduce -orders", b.name, ledger.EvictedCount)
		}
		for _, w := range ledger.Writes {
			var cmd command
			if err := json.Unmarshal(w.Body, &cmd); err != nil {
				return nil, err
			}
			counts[cmd.Order]++
		}
		fmt.Printf("bank %s made %d charges\n", b.name, ledger.Total)
	}
	return counts, nil
}

// auditOrders compares what the clients were told and what the queue stores with the ledgers.
func auditOrders(ctx context.Context, writeStore *store.Store, banks []*bank, c *clients) error {
	charges, err := countCharges(banks, len(c.reports))
	if err != nil {
		return err
	}
	var duplicated, falseNotApplied, falseApplied, failovers, breakerRejections, cancelled int
	var resolutions resolutionCounts
	states := map[store.State]int{}
	for order, chargeCount := range charges {
		row, err := writeStore.GetRowByKey(ctx, nil, []string{"even", "odd"}[order%2], strconv.Itoa(order))
		if err != nil {
			return fmt.Errorf("order %d: %w", order, err)
		}
		states[row.State]++
		history, reported := fmt.Sprint(row.History), report(c.reports[order].Load())
		failovers += min(strings.Count(history, "failing over"), 1)
		breakerRejections += min(strings.Count(history, fault.ErrBreakerOpen.Error()), 1)
		if row.GetLatestEvent() == "cancelled" {
			cancelled++
		}
		if reported&reportedUnknown != 0 {
			resolutions.addOrder(order, &row, banks)
		}
		switch {
		case chargeCount > 1:
			duplicated++
		case chargeCount == 1 && (reported&reportedNotApplied != 0 || row.State == store.Failed):
			falseNotApplied++
		case chargeCount == 0 && (reported&reportedApplied != 0 || row.State == store.Succeeded):
			falseApplied++
		default:
			continue
		}
		if duplicated+falseNotApplied+falseApplied <= 3 {
			fmt.Printf("order %d has %d charges and is %s: %s\n", order, chargeCount, row.State, history)
		}
	}
	fmt.Printf("%d orders in %d requests, of which kills interrupted %d\n", len(charges), c.requestCount.Load(), c.interruptedCount.Load())
	fmt.Printf("%d succeeded, %d failed (%d cancelled), %d require manual resolution, %d pending\n",
		states[store.Succeeded], states[store.Failed], cancelled, states[store.Attention], states[store.Pending])
	fmt.Printf("%d orders failed over, and an open breaker rejected %d\n", failovers, breakerRejections)
	fmt.Printf("charged_twice=%d false_not_applied=%d false_applied=%d\n", duplicated, falseNotApplied, falseApplied)
	if *withWebhooks {
		err = auditWebhooks(ctx, writeStore, resolutions)
	}
	switch {
	case duplicated+falseNotApplied+falseApplied > 0:
		return errViolation
	case err != nil:
		return err
	case states[store.Pending] > 0:
		return fmt.Errorf("%d orders were still pending after %v", states[store.Pending], drainTimeout)
	case failovers == 0 || breakerRejections == 0 || c.interruptedCount.Load() == 0:
		return errors.New("the run had no failover, no open breaker or no interrupted request; increase -orders and -kills")
	}
	return checkFaultCoverage(banks)
}

func checkFaultCoverage(banks []*bank) error {
	for _, injected := range fake.Faults {
		count := 0
		for _, b := range banks {
			b.mu.Lock()
			count += b.faultCounts[injected]
			b.mu.Unlock()
		}
		if count == 0 {
			return fmt.Errorf("no charge received the fault %s; increase -orders", injected)
		}
	}
	return nil
}
