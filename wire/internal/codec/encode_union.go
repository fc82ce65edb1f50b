package codec

import (
	"reflect"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

func (e *encoder) encodeUnion(t *plan.Type, v reflect.Value) error {
	setVariants, err := e.getSetVariants(t, v)
	switch {
	case err != nil:
		return err
	case len(setVariants) == 0:
		return e.encodeValue(rawPlan, v.Field(t.Unknown))
	case (len(setVariants) > 1 || t.Discriminator != "") && isObject(t, v):
		return e.encodeMerged(nil, property{t: t, v: v})
	case len(setVariants) > 1:
		return newMultipleVariantsError(setVariants)
	default:
		return e.encodeValue(setVariants[0].Type, v.Field(setVariants[0].Index))
	}
}

// getSetVariants returns the variants of the union v that are set: none if v holds an unknown variant.
func (e *encoder) getSetVariants(t *plan.Type, v reflect.Value) ([]*plan.Field, error) {
	var setVariants []*plan.Field
	for i, f := range t.Fields {
		switch {
		case v.Field(f.Index).IsNil():
		case setVariants == nil:
			setVariants = t.Fields[i : i+1 : i+1]
		default:
			setVariants = append(setVariants, f)
		}
	}
	switch unknown := v.Field(t.Unknown).Len() > 0; {
	case len(setVariants) == 0 && !unknown && e.mode == Wire:
		return nil, NewError("requires one of its variants to be set")
	case len(setVariants) > 0 && unknown:
		return nil, newMultipleVariantsError(append(setVariants, &plan.Field{Name: "Unknown"}))
	case len(setVariants) > 1 && !t.AnyOf:
		return nil, newMultipleVariantsError(setVariants)
	default:
		return setVariants, nil
	}
}

func newMultipleVariantsError(setVariants []*plan.Field) error {
	return NewError("takes one variant, but both " + setVariants[0].Name + " and " + setVariants[1].Name + " are set")
}

// isObject reports whether v is written as an object.
func isObject(t *plan.Type, v reflect.Value) bool {
	if t.Kind == plan.Nullable {
		v = v.Field(0)
	}
	for range maxDepth {
		if t, v = t.GetValueType(), reflect.Indirect(v); !v.IsValid() {
			return false
		}
		if t.Kind != plan.Union {
			break
		}
		i := slices.IndexFunc(t.Fields, func(f *plan.Field) bool { return !v.Field(f.Index).IsNil() })
		if i < 0 {
			t, v = rawPlan, v.Field(t.Unknown)
			break
		}
		t, v = t.Fields[i].Type, v.Field(t.Fields[i].Index)
	}
	return t.Kind == plan.Struct || t.Kind == plan.Map ||
		t.Kind == plan.Raw && strings.HasPrefix(strings.TrimSpace(string(v.Bytes())), "{")
}
