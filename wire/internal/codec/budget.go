package codec

import (
	"context"
	"errors"
	"math"
	"time"
)

// Options configure the decoding of one value. The zero value is [Wire] mode with no limits.
type Options struct {
	Mode Mode
	// Context, if not nil, stops the decoding of a large input when it ends.
	Context context.Context
	// MaxMemory, if not 0, limits the bytes that are allocated for tokens, caches and the
	// decoded value. Text is not counted, because the size of the input already limits it.
	MaxMemory int64
	// Zone, if not nil, is the time zone of a date-time that has no UTC offset.
	Zone *time.Location
	// Partial leaves a property unset if it is missing or cannot be decoded.
	Partial bool
}

// ErrMemoryLimit reports that decoding would exceed Options.MaxMemory.
var ErrMemoryLimit = errors.New("the decoded value exceeds the memory limit")

// The estimated sizes, in bytes, of allocations whose exact size is not known.
const (
	mapSize        = 320 // a map's header and its first group of slots
	mapEntrySize   = 48  // in addition to twice the size of its value
	cacheEntrySize = 128
	elementSize    = 192
)

// stepsPerCheck is the number of steps between two checks of the context. A small input is
// thus always decoded, even if its deadline has just passed.
const stepsPerCheck = 8192

// budget enforces Options.MaxMemory and Options.Context. It stops the decoding with a panic,
// which recoverAbort converts to an error, so that no trial decoding can discard it.
type budget struct {
	ctx            context.Context
	remainingBytes int64
	remainingSteps int
}

type abort struct{ err error }

func newBudget(opts *Options) budget {
	b := budget{opts.Context, opts.MaxMemory, stepsPerCheck}
	if b.remainingBytes == 0 {
		b.remainingBytes = math.MaxInt64
	}
	return b
}

// chargeStep records one step that allocates size bytes.
func (b *budget) chargeStep(size int64) {
	b.remainingBytes -= size
	if b.remainingSteps--; b.remainingSteps < 0 || b.remainingBytes < 0 {
		b.checkLimits()
	}
}

//go:noinline
func (b *budget) checkLimits() {
	if b.remainingBytes < 0 {
		panic(abort{ErrMemoryLimit})
	}
	if b.ctx != nil && b.ctx.Err() != nil {
		panic(abort{b.ctx.Err()})
	}
	b.remainingSteps = stepsPerCheck
}

// recoverAbort must be deferred by each function that creates a budget.
func recoverAbort(err *error) {
	switch recovered := recover().(type) {
	case nil:
	case abort:
		*err = recovered.err
	default:
		panic(recovered)
	}
}
