package status

import (
	"math"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/internal/runtime/telemetry"
)

// report is the data of the HTML page and of its JSON form.
type report struct {
	Time     time.Time      `json:"time"`
	Systems  []systemReport `json:"systems"`
	Sections []section      `json:"sections,omitempty"`
}

type systemReport struct {
	Name    string `json:"name"`
	Breaker struct {
		State   string  `json:"state"`
		OpenFor float64 `json:"open_for_seconds,omitempty"`
		Calls   int     `json:"calls"` // in its window
		Failed  int     `json:"failed"`
		Slow    int     `json:"slow"`
	} `json:"breaker"`
	Bulkhead struct {
		InUse int `json:"in_use"`
		Limit int `json:"limit"`
	} `json:"bulkhead"`
	Budget struct {
		Available int `json:"available"`
		Limit     int `json:"limit"`
	} `json:"budget"`
	Throttles struct {
		Total  int              `json:"total"`
		Listed []throttleReport `json:"listed"`
	} `json:"throttles"`
	Tenants struct {
		Total     int      `json:"total"`
		OpenCount int      `json:"open_breakers"`
		Listed    []string `json:"listed_open_breakers"`
	} `json:"tenants"`
	InDoubt struct {
		Total  int                      `json:"total"`
		Latest []telemetry.InDoubtWrite `json:"latest"`
	} `json:"writes_in_doubt"`
	Settings map[string]string  `json:"settings"`
	History  []telemetry.Period `json:"history"`
}

type throttleReport struct {
	Operation   string  `json:"operation"`
	Tenant      string  `json:"tenant,omitempty"`
	PerSecond   float64 `json:"rate_per_second"` // 0 if there is no limit
	Pause       float64 `json:"pause_seconds"`
	WaiterCount int     `json:"waiting"`
}

// maxListedCount limits the throttles and the tenants that are listed for one system.
const maxListedCount = 20

func buildSystemReport(system *engine.System) systemReport {
	o := system.GetObserver()
	r := systemReport{Name: o.Name, Settings: system.GetSettings().Summary, History: o.GetHistory()}
	breaker := o.Breaker.GetStatus()
	r.Breaker.State, r.Breaker.OpenFor = breaker.State.String(), math.Ceil(breaker.OpenFor.Seconds())
	r.Breaker.Calls, r.Breaker.Failed, r.Breaker.Slow = o.Breaker.GetWindowCounts()
	r.Bulkhead.InUse, r.Bulkhead.Limit = o.Bulkhead.CountInUse(), o.Bulkhead.GetSize()
	available, capacity := o.Budget.GetBalance()
	r.Budget.Available, r.Budget.Limit = int(available), int(capacity)
	r.InDoubt.Latest, r.InDoubt.Total = o.ListInDoubtWrites()

	throttles := o.Throttles.ListActive()
	r.Throttles.Total = len(throttles)
	for _, t := range throttles[:min(len(throttles), maxListedCount)] {
		r.Throttles.Listed = append(r.Throttles.Listed, throttleReport{
			Operation: strings.TrimSpace(t.Method + " " + t.PathTemplate), Tenant: t.Tenant,
			PerSecond: math.Round(100*t.PerSecond) / 100, Pause: math.Ceil(t.Pause.Seconds()), WaiterCount: t.WaiterCount,
		})
	}
	open := o.Tenants.ListOpenBreakers()
	r.Tenants.Total, r.Tenants.OpenCount, r.Tenants.Listed = o.Tenants.CountTenants(), len(open), open[:min(len(open), maxListedCount)]
	return r
}
