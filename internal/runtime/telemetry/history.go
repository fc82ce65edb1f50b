package telemetry

import (
	"sync"
	"time"
)

const (
	// PeriodDuration is the time that one [Period] covers.
	PeriodDuration = 2 * time.Second
	// PeriodCount is the number of periods in the history.
	PeriodCount = 150
)

// Period aggregates the calls that ended in one PeriodDuration.
type Period struct {
	Start     time.Time `json:"start"`
	Completed int       `json:"answered"` // with a result, or a Domain or Validation error
	Failed    int       `json:"failed"`
	Rejected  int       `json:"shed"` // failed before any attempt
	Retries   int       `json:"retries"`
	Fallbacks int       `json:"fallbacks"`
	// Latency of the calls that made at least one attempt, in milliseconds.
	MeanLatency float64 `json:"mean_latency_ms"`
	MaxLatency  float64 `json:"max_latency_ms"`
}

type history struct {
	mu   sync.Mutex
	ring [PeriodCount]Period
}

// EnableHistory starts recording calls for GetHistory.
func (o *Observer) EnableHistory() { o.history.CompareAndSwap(nil, new(history)) }

// GetHistory returns the latest periods, oldest first. The last is still in progress.
func (o *Observer) GetHistory() []Period {
	h := o.history.Load()
	h.mu.Lock()
	defer h.mu.Unlock()
	now, periods := time.Now(), make([]Period, PeriodCount)
	for i := range periods {
		periods[i] = *h.getPeriod(now.Add(time.Duration(i+1-PeriodCount) * PeriodDuration))
	}
	return periods
}

// getPeriod returns the period that contains t, overwriting an expired one in the ring.
func (h *history) getPeriod(t time.Time) *Period {
	start := t.Truncate(PeriodDuration).UTC()
	p := &h.ring[uint64(start.UnixNano()/int64(PeriodDuration))%PeriodCount]
	if !p.Start.Equal(start) {
		*p = Period{Start: start}
	}
	return p
}

func (h *history) recordCall(started time.Time, result CallResult) {
	now := time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.getPeriod(now)
	if result.FellBack {
		p.Fallbacks++
	}
	switch {
	case result.Attempts == 0:
		p.Rejected++
		return
	case result.ErrorType == "" || result.Kind.IsRejection():
		p.Completed++
	default:
		p.Failed++
	}
	latencyMillis := float64(now.Sub(started)) / float64(time.Millisecond)
	p.Retries += result.Attempts - 1
	p.MeanLatency += (latencyMillis - p.MeanLatency) / float64(p.Completed+p.Failed)
	p.MaxLatency = max(p.MaxLatency, latencyMillis)
}
