package durable

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/durable/internal/store"
	"github.com/outguard-dev/outguard/status"
)

const maxDisplayedWrites, maxDisplayedEvents = 25, 4

// Status returns a section for the status page: the oldest writes that require manual
// resolution, then the oldest pending writes. Pass it to [status.Page.AddSection].
func (q *Queue) Status(ctx context.Context) (status.Table, error) {
	stateCounts, eventCounts, err := q.countOpenRows(ctx)
	if err != nil {
		return status.Table{}, err
	}
	count := map[store.State]int64{}
	for _, t := range stateCounts {
		count[t.State] += t.Count
	}
	table := status.Table{
		Summary: fmt.Sprintf("%d pending, %d awaiting manual resolution", count[store.Pending], count[store.Attention]),
		Alert:   count[store.Attention] > 0,
		Columns: []string{"Ticket", "Operation", "Key", "State", "Outcome", "Age", "History, latest first"},
	}
	if count[store.Waiting] > 0 {
		table.Summary += fmt.Sprintf(", %d waiting for a final result", count[store.Waiting])
	}
	for _, t := range eventCounts {
		if t.Count > 0 {
			table.Summary += fmt.Sprintf("; %s events in inbox %s: %d", t.State, t.Operation, t.Count)
			table.Alert = table.Alert || t.State == store.Dead
		}
	}
	// The empty state selects all open writes, including those whose completion hook is pending.
	for _, state := range []store.State{store.Attention, ""} {
		rows, err := q.store.ListRows(ctx, store.Filter{State: state, Limit: maxDisplayedWrites})
		if err != nil {
			return status.Table{}, err
		}
		for _, r := range rows {
			if r.State == state || r.State != store.Attention {
				table.Rows = append(table.Rows, []string{
					r.Ticket, r.Operation, r.Key, r.FormatState(), r.Outcome.String(),
					q.store.GetTime().Sub(r.Created).Round(time.Second).String(), formatLatestEvents(r.History),
				})
			}
		}
	}
	return table, nil
}

func formatLatestEvents(history []store.Event) string {
	var lines []string
	for i := len(history) - 1; i >= 0 && len(lines) < maxDisplayedEvents; i-- {
		lines = append(lines, history[i].At.Format(time.TimeOnly)+" "+history[i].Text)
	}
	return strings.Join(lines, " · ")
}
