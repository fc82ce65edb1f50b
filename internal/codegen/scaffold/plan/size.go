package plan

import (
	"fmt"
	"slices"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// The limits on the smallest valid request or response, which the adapter's test spells out.
const (
	maxRequiredDepth  = 64
	maxRequiredValues = 20_000
)

// CheckSize returns an error if the required properties of op are too many or too deeply nested for a scaffold.
func CheckSize(op *model.Operation) error {
	var roots []model.Type
	for _, param := range slices.Concat(op.PathParams, op.Params) {
		roots = append(roots, param.Type)
	}
	if op.Body != nil {
		roots = append(roots, op.Body.Type)
	}
	for _, r := range op.Successes {
		if r.Content != nil {
			roots = append(roots, r.Content.Type)
		}
	}
	m := sizeMeter{sizes: map[model.Type]requiredSize{}}
	for i := 0; i < len(roots); i++ {
		m.pending = nil
		problem := diag.Problem{Pos: op.Pos, SuggestedFix: "make some of them optional with an overlay, or use `outguard generate --spec` and write the adapter manually"}
		switch size := m.measureType(roots[i]); {
		case size.depth > maxRequiredDepth:
			problem.Cause = fmt.Sprintf("the required properties of %s %s are nested more than %d deep", op.Method, op.Path, maxRequiredDepth)
			return problem
		case size.valueCount > maxRequiredValues:
			problem.Cause = fmt.Sprintf("the required properties of %s %s expand to more than %d values", op.Method, op.Path, maxRequiredValues)
			return problem
		}
		roots = append(roots, m.pending...)
	}
	return nil
}

type requiredSize struct{ depth, valueCount int }

// sizeMeter measures each type once. pending collects the optional values, which are measured separately.
type sizeMeter struct {
	sizes   map[model.Type]requiredSize
	pending []model.Type
}

func (m *sizeMeter) measureType(t model.Type) requiredSize {
	t = unwrapType(t)
	if size, ok := m.sizes[t]; ok {
		return size
	}
	size := requiredSize{valueCount: 1}
	m.sizes[t] = size // ends a cycle
	switch t := t.(type) {
	case *model.Struct:
		for _, f := range slices.Concat(t.Fields, t.Choices) {
			if !f.Required && !slices.Contains(t.Choices, f) {
				m.pending = append(m.pending, f.Type)
				continue
			}
			inner := m.measureType(f.Type)
			size = requiredSize{max(size.depth, inner.depth+1), min(size.valueCount+inner.valueCount, maxRequiredValues+1)}
		}
	case *model.Union: // a sample has the smallest variant
		for i, v := range t.Variants {
			if inner := m.measureType(v.Type); i == 0 || inner.valueCount < size.valueCount {
				size = requiredSize{inner.depth + 1, inner.valueCount}
			}
		}
	}
	m.sizes[t] = size
	return size
}
