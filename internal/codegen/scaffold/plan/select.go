package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// candidate is a property or parameter that may become a field of a domain type.
type candidate struct {
	wire      string
	typ       model.Type
	required  bool
	mandatory bool    // a request without it is invalid
	excluded  bool    // it is not selected unless it is mandatory
	isOutcome bool    // it holds transactions that have their own statuses
	isAction  bool    // it is part of a next action, which the payer's device needs whole
	frequency float64 // the fraction of the vendor's examples that contain it

	weight   int
	selected bool
}

// selection is a list of candidates, each marked as selected or not.
type selection []candidate

func newSelection(candidates []candidate, getWeight func(candidate) int) selection {
	for i, c := range candidates {
		candidates[i].weight, candidates[i].selected = getWeight(c), c.mandatory
	}
	return candidates
}

// selectTop selects up to limit more candidates that are eligible, highest weight first.
func (sel selection) selectTop(limit int, isEligible func(candidate) bool) {
	var eligible []*candidate
	for i, c := range sel {
		if !c.selected && !c.excluded && isEligible(c) {
			eligible = append(eligible, &sel[i])
		}
	}
	slices.SortStableFunc(eligible, func(a, b *candidate) int { return cmp.Compare(b.weight, a.weight) })
	for _, c := range eligible[:max(0, min(limit, len(eligible)))] {
		c.selected = true
	}
}

func (sel selection) countSelected(match func(candidate) bool) (n int) {
	for _, c := range sel {
		if c.selected && match(c) {
			n++
		}
	}
	return n
}

// listSelectedIndexes returns the indexes of the selected candidates, in document order.
func (sel selection) listSelectedIndexes() (indexes []int) {
	for i, c := range sel {
		if c.selected {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func selectParams(candidates []candidate) []int {
	sel := newSelection(candidates, func(c candidate) int { return queryWeights.getWeight(c.wire) })
	sel.selectTop(4, func(c candidate) bool { return isSimple(c) && (c.weight >= minRelevantWeight || len(sel) <= 4) })
	return sel.listSelectedIndexes()
}

func selectRequestProperties(candidates []candidate, depth int) []int {
	sel := newSelection(candidates, func(c candidate) int { return requestWeights.getWeight(c.wire) + int(100*c.frequency) })
	// A constant "type" property tells the provider which variant the request is.
	sel.selectTop(1, func(c candidate) bool { return isConstant(c.typ) && c.wire == "type" })
	isVariable := func(c candidate) bool { return !isConstant(c.typ) }
	noneRequired := sel.countSelected(isVariable) == 0
	isEligible := func(c candidate) bool { return isVariable(c) && (isScalarOrEnum(c.typ) || depth < 2) }
	sel.selectTop(len(sel), func(c candidate) bool { return requestWeights.getWeight(c.wire) >= minEssentialWeight && isEligible(c) })
	sel.selectTop(max(6-2*depth, 2), func(c candidate) bool { return c.weight >= minRelevantWeight && isEligible(c) })
	sel.selectTop(len(sel), func(c candidate) bool { return len(sel) <= 5 && isSimple(c) })
	sel.selectTop(len(sel), func(c candidate) bool { return isVariable(c) && (c.frequency > 0 || depth < 3 && hasReturnURL(c.typ)) })
	if noneRequired { // the document marks no variable property as required
		hasExamples := slices.ContainsFunc(sel, func(c candidate) bool { return c.frequency > 0 && isVariable(c) })
		sel.selectTop(12-sel.countSelected(isVariable), func(c candidate) bool { return isSimple(c) && (c.frequency > 0 || !hasExamples) })
		sel.selectTop(2-sel.countSelected(isVariable), func(c candidate) bool { return isVariable(c) && sel.countSelected(isVariable) == 0 && depth < 3 })
	}
	return sel.listSelectedIndexes()
}

func selectResponseProperties(candidates []candidate, depth int) []int {
	sel := newSelection(candidates, func(c candidate) int {
		weight := responseWeights.getWeight(c.wire) + int(10*c.frequency)
		if c.required {
			weight += 5
		}
		return weight
	})
	matchAll := func(candidate) bool { return true }
	isEligible := func(c candidate) bool {
		return (!isConstant(c.typ) || isStatus(c.wire)) && (isScalarOrEnum(unwrapType(c.typ)) || depth < 2)
	}
	sel.selectTop(len(sel), func(c candidate) bool {
		return c.isOutcome || c.isAction || FormatWords(c.wire) == "payment method" && findIDVariant(c.typ) != nil || responseWeights.getWeight(c.wire) >= minEssentialWeight && isEligible(c)
	})
	sel.selectTop(max(max(8-2*depth, 4)-sel.countSelected(matchAll), 2), func(c candidate) bool { return c.weight >= minRelevantWeight && isEligible(c) })
	// A response without its own id is an envelope: select the objects that it wraps.
	if depth == 0 && sel.countSelected(func(c candidate) bool { return c.weight >= 90 && isString(c.typ) }) == 0 {
		sel.selectTop(2, func(c candidate) bool {
			_, ok := unwrapType(c.typ).(model.Named)
			return ok && !isScalarOrEnum(unwrapType(c.typ))
		})
	}
	if depth == 0 && sel.countSelected(func(c candidate) bool { return isAmount(c.wire) }) == 0 {
		sel.selectTop(1, func(c candidate) bool {
			s, ok := unwrapType(c.typ).(*model.Struct)
			return ok && slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return isAmount(f.WireName) })
		})
	}
	sel.selectTop(3-sel.countSelected(matchAll), func(c candidate) bool { _, ok := unwrapType(c.typ).(*model.Scalar); return ok })
	if sel.countSelected(matchAll) == 0 {
		sel.selectTop(2, func(c candidate) bool { return isEligible(c) || depth < 4 })
	}
	return sel.listSelectedIndexes()
}

// selectVariants returns the variants of u that get a field in the domain type,
// highest weight first. It returns at least one.
func (w walker) selectVariants(u *model.Union, examples []any) []*model.Variant {
	variants := slices.DeleteFunc(slices.Clone(u.Variants), func(v *model.Variant) bool {
		e, _ := v.Type.(*model.Enum)
		return w.inProgress[unwrapType(v.Type)] || isConstant(v.Type) && e.Values[0].Value == "" // the constant "" only clears the property
	})
	if len(variants) == 0 {
		return u.Variants[:1]
	}
	if id := findIDVariant(&model.Union{Variants: variants}); id != nil && !w.isRequest {
		return []*model.Variant{id}
	}
	if tokenized := slices.DeleteFunc(slices.Clone(variants), func(v *model.Variant) bool { return requiresCardData(v.Type, maxCardDepth) }); w.isRequest && len(tokenized) > 0 {
		variants = tokenized
	}
	limit := 3
	switch {
	case w.actionDepth == 1: // the caller cannot complete a payment whose next action is dropped
		limit = len(variants)
	case u.Discriminator == "":
	case w.isRequest && requestWeights.getWeight(w.property) >= minEssentialWeight, !w.isRequest && responseWeights.getWeight(w.property) >= minEssentialWeight:
		limit = 12
	}
	weights := map[*model.Variant]int{}
	for _, v := range variants {
		weights[v] = variantWeights.getWeight(v.Name) + 100*len(filterVariantExamples(u, v, examples))/max(len(examples), 1)
	}
	slices.SortStableFunc(variants, func(a, b *model.Variant) int { return cmp.Compare(weights[b], weights[a]) })
	selected := slices.Clone(variants[:min(len(variants), limit)])
	for _, example := range examples { // a command can express each of the vendor's examples
		matchesExample := func(v *model.Variant) bool { return len(filterVariantExamples(u, v, []any{example})) > 0 }
		if i := slices.IndexFunc(variants, matchesExample); w.isRequest && i >= 0 && !slices.Contains(selected, variants[i]) {
			selected = append(selected, variants[i])
		}
	}
	return selected
}

// hasReturnURL reports whether t is an object with the URL to which the provider redirects the payer.
func hasReturnURL(t model.Type) bool {
	s, ok := schema.UnwrapNullable(t).(*model.Struct)
	return ok && slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return FormatWords(f.WireName) == "return url" })
}

// unwrapType returns t without its list, map and nullable wrappers.
func unwrapType(t model.Type) model.Type {
	switch t := schema.UnwrapNullable(t).(type) {
	case *model.List:
		return unwrapType(t.Elem)
	case *model.Map:
		return unwrapType(t.Elem)
	default:
		return t
	}
}

func isAmount(wire string) bool { return strings.HasPrefix(strings.ToLower(wire), "amount") }

func isString(t model.Type) bool {
	s, ok := schema.UnwrapNullable(t).(*model.Scalar)
	return ok && s.Kind == model.String
}

func isScalarOrEnum(t model.Type) bool {
	switch schema.UnwrapNullable(t).(type) {
	case *model.Scalar, *model.Enum:
		return true
	default:
		return false
	}
}

func isConstant(t model.Type) bool {
	e, ok := schema.UnwrapNullable(t).(*model.Enum)
	return ok && len(e.Values) == 1
}

// isSimple reports whether c is a scalar or an enum of 2 to 12 values, which needs little mapper code.
func isSimple(c candidate) bool {
	e, ok := schema.UnwrapNullable(c.typ).(*model.Enum)
	return isScalarOrEnum(c.typ) && (!ok || len(e.Values) > 1 && len(e.Values) <= 12)
}
