package codec

import (
	"cmp"
	"reflect"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

// matchScore measures how well a value matches a type. The zero value is an exact match.
type matchScore struct {
	unknown       bool // the type is a union and none of its variants matches
	invalid       bool // decoding would fail
	droppedTokens int  // the number of tokens that decoding would drop
	deviations    int  // the number of values that decoding would convert from another type
	penalty       int  // the number of unlisted enum values, absent required properties and untyped tokens
}

// maxUncachedTokens is the largest object, in tokens, that is faster to score again than
// to cache. Only a union multiplies the work, and a union's score is always cached.
const maxUncachedTokens = 32

var noMatch = matchScore{invalid: true}

func (f matchScore) isBetterThan(other matchScore) bool {
	if f.invalid || other.invalid {
		return !f.invalid
	}
	return cmp.Or(f.droppedTokens-other.droppedTokens, f.deviations-other.deviations, f.penalty-other.penalty) < 0
}

func (f *matchScore) addScore(other matchScore) {
	f.invalid, f.droppedTokens, f.penalty = f.invalid || other.invalid, f.droppedTokens+other.droppedTokens, f.penalty+other.penalty
	f.deviations += other.deviations
}

// scoreValue scores the value at index against t without decoding it. The scores of
// unions and large structs are cached, so each is computed once per value.
func (d *decoder) scoreValue(index uint32, t *plan.Type, owner *plan.Type) matchScore {
	d.chargeStep(0)
	kind := d.getKind(index)
	if kind == 'n' {
		return matchScore{invalid: d.isZeroAmbiguous(t)}
	}
	switch t = t.GetValueType(); {
	case t.Kind == plan.Raw:
		return matchScore{penalty: int(d.getNextIndex(index) - index)}
	case t.Kind.IsScalar():
		return d.scoreScalar(index, t)
	case t.Kind == plan.List && kind == '[':
		var sum matchScore
		isOptional := !d.isZeroAmbiguous(t.Elem)
		for item, end := index+1, d.getNextIndex(index); item < end && !sum.invalid; item = d.getNextIndex(item) {
			sum.addScore(d.scoreChild(item, t.Elem, isOptional))
		}
		return sum
	case t.Kind == plan.Map && kind == '{':
		return d.scoreMap(index, t, owner)
	case t.Kind == plan.Struct && kind == '{' && len(t.Choices) == 0 && d.getNextIndex(index)-index <= maxUncachedTokens:
		return d.scoreObject(index, t, owner)
	case t.Kind == plan.Union, t.Kind == plan.Struct && kind == '{':
		return d.getCachedScore(cacheKey{index, t, owner})
	default:
		return noMatch
	}
}

func (d *decoder) scoreScalar(index uint32, t *plan.Type) matchScore {
	switch kind := d.getKind(index); {
	case kind == '{' || kind == '[':
		return noMatch
	case t.Kind == plan.String && !t.Enum && kind == '"', t.Kind == plan.Number && kind == '0', t.Kind == plan.Bool && (kind == 't' || kind == 'f'):
		return matchScore{}
	}
	v := d.scratch[t]
	if !v.IsValid() {
		if d.scratch == nil {
			d.scratch = map[*plan.Type]reflect.Value{}
		}
		v = reflect.New(t.Go).Elem()
		d.scratch[t] = v
	}
	var score matchScore
	if !d.decodeExactScalar(index, t, v) {
		if d.mode != Wire || d.convertScalar(index, t, v) != nil {
			return noMatch
		}
		score.deviations = 1
	}
	if t.Enum && !isKnownEnumValue(v) {
		score.penalty = 1
	}
	return score
}

// scoreChild scores an item or a property, which may be a placeholder if isOptional is true.
func (d *decoder) scoreChild(index uint32, t *plan.Type, isOptional bool) matchScore {
	score := d.scoreValue(index, t, nil)
	if score.invalid && isOptional && d.isPlaceholder(index, t) {
		return matchScore{deviations: 1}
	}
	return score
}

func (d *decoder) getCachedScore(key cacheKey) matchScore {
	if f, ok := d.scoreCache[key]; ok {
		return f
	}
	if d.scoreCache == nil {
		d.scoreCache = map[cacheKey]matchScore{}
	}
	d.chargeStep(cacheEntrySize)
	var f matchScore
	if key.t.Kind == plan.Struct {
		f = d.scoreObject(key.index, key.t, key.owner)
	} else {
		d.scoreCache[key] = noMatch // terminates the recursion in a union that is its own variant
		f = d.scoreUnion(key.index, key.t, key.owner)
	}
	d.scoreCache[key] = f
	return f
}

func (d *decoder) scoreUnion(index uint32, t, owner *plan.Type) matchScore {
	candidates, discriminated := d.findCandidates(index, t)
	if discriminated && len(candidates) == 1 {
		return d.scoreValue(index, candidates[0].Type, owner)
	}
	if best, f := d.findBestVariant(index, candidates, owner); best != nil {
		return f
	}
	// The value would be stored in Unknown. The extra 1 makes a free-form variant score better.
	return matchScore{penalty: 1 + int(d.getNextIndex(index)-index), unknown: true}
}

func (d *decoder) scoreMap(index uint32, t *plan.Type, owners ...*plan.Type) matchScore {
	var sum matchScore
	for nameIndex, end := index+1, d.getNextIndex(index); nameIndex < end && !sum.invalid; nameIndex = d.getNextIndex(nameIndex + 1) {
		if d.getKind(nameIndex+1) != 'n' && !d.isDeclared(nameIndex, owners...) {
			sum.addScore(d.scoreChild(nameIndex+1, t.Elem, true))
		}
	}
	return sum
}

func (d *decoder) scoreObject(index uint32, t, owner *plan.Type) matchScore {
	var sum matchScore
	var present fieldSet
	for nameIndex, end := index+1, d.getNextIndex(index); nameIndex < end && !sum.invalid; nameIndex = d.getNextIndex(nameIndex + 1) {
		switch f := d.findField(nameIndex, t); {
		case f == nil:
			d.chargeStep(0)
			if t.Extra == nil && len(t.Choices) == 0 && !d.isSiblingProperty(nameIndex, t, owner) {
				sum.droppedTokens += int(d.getNextIndex(nameIndex+1) - nameIndex)
			}
		case d.getKind(nameIndex+1) == 'n' && d.isMandatory(f):
			return noMatch
		default:
			sum.addScore(d.scoreChild(nameIndex+1, f.Type, !f.Required || !d.isMandatory(f)))
			present.addField(f)
		}
	}
	for _, f := range t.Required {
		if !present.hasField(f) && d.isExpected(f) {
			sum.addScore(matchScore{invalid: d.isMandatory(f), penalty: 1})
		}
	}
	for _, choice := range t.Choices {
		sum.addScore(d.scoreValue(index, choice.Type, t))
	}
	if t.Extra != nil {
		sum.addScore(d.scoreMap(index, t.Extra.Type, t, owner))
	}
	return sum
}
