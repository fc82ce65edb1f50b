package codec

import "github.com/outguard-dev/outguard/wire/internal/plan"

// fieldSet is a set of one struct's fields.
type fieldSet struct {
	bitmap   [4]uint64
	overflow map[int]bool
}

func (s *fieldSet) addField(f *plan.Field) {
	if position := uint(f.Position); position/64 < uint(len(s.bitmap)) {
		s.bitmap[position/64] |= 1 << (position % 64)
		return
	}
	if s.overflow == nil {
		s.overflow = map[int]bool{}
	}
	s.overflow[f.Position] = true
}

func (s *fieldSet) hasField(f *plan.Field) bool {
	if position := uint(f.Position); position/64 < uint(len(s.bitmap)) {
		return s.bitmap[position/64]&(1<<(position%64)) != 0
	}
	return s.overflow[f.Position]
}
