package main

import (
	"context"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

const (
	loadFactor = 3
	// oneWayLatency is added before and after the provider checks its quota.
	oneWayLatency = 20 * time.Millisecond
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// workload offers calls with Poisson arrivals, whatever the results of the earlier ones.
type workload struct {
	duration            time.Duration
	quota, replicaCount int
	clients             []client // Outguard first
	startServer         func(http.Handler) (url string, dial dialFunc, stop func())
}

// result holds the provider's counts and the callers', as fractions, and the median latencies.
type result struct {
	quotaUsed, throttled, succeeded float64
	successMillis, failureMillis    float64
}

// provider counts the requests that arrive before end.
type provider struct {
	scenario
	end    time.Time
	bucket *rate.Limiter

	mu                            sync.Mutex
	random                        *rand.Rand
	acceptedCount, throttledCount float64
}

func (p *provider) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	time.Sleep(oneWayLatency)
	if !p.acceptRequest() {
		if p.retryAfter != "" {
			w.Header().Set("Retry-After", p.retryAfter)
		}
		w.WriteHeader(http.StatusTooManyRequests)
	}
	time.Sleep(oneWayLatency)
}

func (p *provider) acceptRequest() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	isAccepted := p.isOverload && p.bucket.Allow() || !p.isOverload && p.random.IntN(100) != 0
	switch {
	case time.Now().After(p.end):
	case isAccepted:
		p.acceptedCount++
	default:
		p.throttledCount++
	}
	return isAccepted
}

func (w workload) runScenario(s scenario, c client) (result, error) {
	p := &provider{scenario: s, end: time.Now().Add(w.duration), bucket: rate.NewLimiter(rate.Limit(w.quota), w.quota), random: rand.New(rand.NewPCG(1, 2))}
	url, dial, stop := w.startServer(p)
	defer stop()
	replicas := make([]callFunc, w.replicaCount)
	for i := range replicas {
		call, closeClient, err := c.newReplica(url, dial)
		if err != nil {
			return result{}, err
		}
		defer closeClient()
		replicas[i] = call
	}

	var calls sync.WaitGroup
	var mu sync.Mutex
	latencies := map[bool]measure.Series{} // by success, in milliseconds
	random := rand.New(rand.NewPCG(3, 4))
	for next := time.Now(); next.Before(p.end); next = next.Add(time.Duration(random.ExpFloat64() / float64(loadFactor*w.quota) * float64(time.Second))) {
		time.Sleep(time.Until(next))
		call := replicas[random.IntN(len(replicas))]
		calls.Go(func() {
			start := time.Now()
			err := call(context.Background())
			mu.Lock()
			defer mu.Unlock()
			latencies[err == nil] = append(latencies[err == nil], time.Since(start).Seconds()*1000)
		})
	}
	calls.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	return result{
		quotaUsed:     p.acceptedCount / (float64(w.quota) * (w.duration.Seconds() + 1)), // the bucket starts full
		throttled:     p.throttledCount / (p.acceptedCount + p.throttledCount),
		succeeded:     float64(len(latencies[true])) / float64(len(latencies[true])+len(latencies[false])),
		successMillis: getMedian(latencies[true]),
		failureMillis: getMedian(latencies[false]),
	}, nil
}

func getMedian(values measure.Series) float64 {
	if len(values) == 0 {
		return 0
	}
	return values.GetMedian()
}
