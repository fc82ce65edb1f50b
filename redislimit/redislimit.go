// Package redislimit shares a system's rate_limit among the replicas of a service,
// through Redis or Valkey. Only a program that imports it links a Redis client.
package redislimit

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// reserveScript implements the generic cell rate algorithm on the server's clock. The key
// holds the time at which the bucket is full again. All times are in microseconds.
var reserveScript = redis.NewScript(`
local interval, burst, max_wait = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local clock = redis.call('TIME')
local now = clock[1] * 1e6 + clock[2]
local full_at = math.max(tonumber(redis.call('GET', KEYS[1])) or 0, now) + interval
local wait = math.max(math.ceil(full_at - now - burst * interval), 0)
if wait <= max_wait then
	redis.call('SET', KEYS[1], string.format('%.2f', full_at), 'PX', string.format('%.0f', (full_at - now) / 1000 + 1000))
end
return wait
`)

// Store is an outguard.RateLimitStore. It keeps one key for each system, which expires
// when the system is idle.
type Store struct {
	client    redis.Scripter
	keyPrefix string
}

// New returns a store that uses client, such as a *redis.Client or a *redis.ClusterClient.
// A system's key is keyPrefix followed by its name, and systems with the same key share a limit.
func New(client redis.Scripter, keyPrefix string) *Store { return &Store{client, keyPrefix} }

// ReserveToken implements outguard.RateLimitStore.
func (s *Store) ReserveToken(ctx context.Context, system string, perSecond float64, burst int, maxWait time.Duration) (time.Duration, error) {
	waitMicros, err := reserveScript.Run(ctx, s.client, []string{s.keyPrefix + system}, 1e6/perSecond, burst, maxWait.Microseconds()).Int64()
	if err != nil {
		return 0, fmt.Errorf("redislimit: %w", err)
	}
	return time.Duration(waitMicros) * time.Microsecond, nil
}

// Format prints the key prefix and not the client, whose options may hold a password.
func (s *Store) Format(f fmt.State, _ rune) { _, _ = fmt.Fprintf(f, "redislimit(%q)", s.keyPrefix) }
