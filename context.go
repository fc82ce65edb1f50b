package outguard

import (
	"context"
	"time"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// ReadContext is the context of a function that may send reads.
type ReadContext interface {
	context.Context
	allowRead()
}

// KeyedContext is the context of a function that may also send one keyed write.
type KeyedContext interface {
	ReadContext
	allowKeyedWrite()
}

// OnceContext is the context of a function that may send any request.
type OnceContext interface {
	KeyedContext
	allowAnyWrite()
}

// attemptContext implements all three interfaces. The verb's signature selects the
// one that its function sees, and the engine rejects a request that a type assertion
// made compile. It holds one pointer, so converting it to an interface does not allocate.
type attemptContext struct{ *engine.Attempt }

func (attemptContext) allowRead()       {}
func (attemptContext) allowKeyedWrite() {}
func (attemptContext) allowAnyWrite()   {}

// derivedContext is the same for a context that was derived from a verb's.
type derivedContext struct{ context.Context }

func (derivedContext) allowRead()       {}
func (derivedContext) allowKeyedWrite() {}
func (derivedContext) allowAnyWrite()   {}

// Within restores the verb's context type to a context that was derived from the
// verb's, for example by errgroup or a tracer.
func Within[C ReadContext](_ C, derived context.Context) C { //nolint:revive // both are contexts
	return any(derivedContext{derived}).(C)
}

// Resumed declares that a write under the returned context repeats one that was
// first sent at firstSent, with an unknown outcome. The call starts in doubt, so
// only a success resolves it.
//
// The write is rejected with fault.ErrKeyExpired if the key may expire at the
// provider before the attempt ends. A key whose lifetime is not known is assumed to
// last for timeout.call, as within one call. [Once] rejects every write.
func Resumed(ctx context.Context, firstSent time.Time) context.Context {
	return engine.WithResumed(ctx, firstSent)
}

// Fresh declares that no earlier call has sent the key of a [Keyed] call under the
// returned context. Only then may its [Fallback] write to a second provider:
// otherwise the first provider may have applied the write in an earlier call.
func Fresh(ctx context.Context) context.Context { return engine.WithFresh(ctx) }

// WithTenant returns a context whose calls belong to one tenant, such as a merchant
// with its own account at the provider. Each tenant has its own breaker, throttling, share
// of the bulkhead and remembered keys. Apply it before the verb. id is never a metric label.
func WithTenant(ctx context.Context, id string) context.Context { return engine.WithTenant(ctx, id) }

// GetTenant returns the id that was passed to [WithTenant], or "". A credentials function
// uses it to select the tenant's credentials.
func GetTenant(ctx context.Context) string { return engine.GetTenant(ctx) }
