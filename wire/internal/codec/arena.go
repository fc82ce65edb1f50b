package codec

import (
	"reflect"
	"strings"
	"time"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// Arena allocates small values from shared blocks, which avoids most allocations when a
// response is decoded. Blocks are small, so one retained value pins little memory.
type Arena struct {
	text    strings.Builder
	strings []string
	ints    []int64
	bools   []bool
	times   []time.Time
}

const valuesPerBlock = 16

// copyString returns the text of the token at index as a string that does not alias the input.
func (d *decoder) copyString(index uint32) string {
	const blockSize = 1024
	text := d.getText(index)
	if len(text) > blockSize/4 {
		return string(text)
	}
	if d.arena.text.Cap()-d.arena.text.Len() < len(text) {
		d.arena.text.Reset()
		d.arena.text.Grow(min(blockSize, len(d.data)-int(d.tokens[index].start)))
	}
	start := d.arena.text.Len()
	d.arena.text.Write(text)
	return d.arena.text.String()[start:]
}

var (
	stringPointer = plan.ForType(reflect.TypeFor[*string]())
	intPointer    = plan.ForType(reflect.TypeFor[*int64]())
	boolPointer   = plan.ForType(reflect.TypeFor[*bool]())
	timePointer   = plan.ForType(reflect.TypeFor[*time.Time]())
	stringMapType = plan.ForType(reflect.TypeFor[map[string]string]())
	stringList    = plan.ForType(reflect.TypeFor[[]string]())
)

// allocatePointer returns a pointer of type t to a new zero value.
func (d *decoder) allocatePointer(t *plan.Type) reflect.Value {
	switch t {
	case stringPointer:
		return reflect.ValueOf(&allocateSlice(&d.arena.strings, 1)[0])
	case intPointer:
		return reflect.ValueOf(&allocateSlice(&d.arena.ints, 1)[0])
	case boolPointer:
		return reflect.ValueOf(&allocateSlice(&d.arena.bools, 1)[0])
	case timePointer:
		return reflect.ValueOf(&allocateSlice(&d.arena.times, 1)[0])
	default:
		return reflect.New(t.Elem.Go)
	}
}

// allocateSlice returns n zero values from block. Its capacity is n, so append cannot overwrite later values.
func allocateSlice[T any](block *[]T, n int) []T {
	used := len(*block)
	if used+n > cap(*block) {
		*block, used = make([]T, 0, valuesPerBlock), 0
	}
	*block = (*block)[:used+n]
	return (*block)[used : used+n : used+n]
}
