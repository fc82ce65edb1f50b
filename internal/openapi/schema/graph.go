package schema

import (
	"slices"

	"github.com/outguard-dev/outguard/internal/openapi/document"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// listTypeSlots returns pointers to the fields of t that hold another type.
func listTypeSlots(t model.Type) []*model.Type {
	var slots []*model.Type
	switch t := t.(type) {
	case *model.List:
		slots = append(slots, &t.Elem)
	case *model.Map:
		slots = append(slots, &t.Elem)
	case *model.Nullable:
		slots = append(slots, &t.Elem)
	case *model.Struct:
		for _, f := range listAllFields(t) {
			slots = append(slots, &f.Type)
		}
	case *model.Union:
		for _, v := range t.Variants {
			slots = append(slots, &v.Type)
		}
	}
	return slots
}

func listAllFields(t *model.Struct) []*model.Field {
	fields := slices.Concat(t.Fields, t.Choices)
	if t.AdditionalProperties != nil {
		fields = append(fields, t.AdditionalProperties)
	}
	return fields
}

// walkTypes calls visit for every slot reachable from roots, and descends into each
// named type once. visit may replace the type in the slot.
func walkTypes(roots []*model.Type, visitType func(slot *model.Type)) {
	visited := map[model.Named]bool{}
	queue := slices.Clone(roots)
	for i := 0; i < len(queue); i++ {
		visitType(queue[i])
		if named, ok := (*queue[i]).(model.Named); ok {
			if visited[named] {
				continue
			}
			visited[named] = true
		}
		queue = append(queue, listTypeSlots(*queue[i])...)
	}
}

// CountUses returns, for each named type, the number of slots reachable from roots that hold it.
func CountUses(roots []*model.Type) map[model.Named]int {
	useCounts := map[model.Named]int{}
	walkTypes(roots, func(slot *model.Type) {
		if named, ok := (*slot).(model.Named); ok {
			useCounts[named]++
		}
	})
	return useCounts
}

// ListReachableTypes returns the named types reachable from roots, in creation
// order, and adds their problems to r.
func (b *Builder) ListReachableTypes(roots []*model.Type, r *document.Report) []model.Named {
	useCounts := CountUses(roots)
	types := slices.DeleteFunc(slices.Clone(b.types), func(t model.Named) bool { return useCounts[t] == 0 })
	for _, t := range types {
		r.MergeReport(&b.origins[t].Report)
	}
	return types
}

// BreakCycles sets Indirect on each required field through which a struct would contain
// itself, and makes free-form each variant through which a union would contain itself.
func (b *Builder) BreakCycles() {
	const stateVisiting, stateVisited = 1, 2
	state := map[model.Type]int{}
	var visitType func(t model.Type)
	visitType = func(t model.Type) {
		if state[t] != 0 {
			return
		}
		state[t] = stateVisiting
		switch t := t.(type) {
		case *model.Struct:
			for _, f := range t.Fields {
				// A union holds its variants by pointer, so only structs can close a cycle.
				if inner, ok := UnwrapNullable(f.Type).(*model.Struct); ok && f.Required {
					f.Indirect = state[inner] == stateVisiting
					visitType(inner)
				}
			}
		case *model.Union:
			for _, v := range t.Variants {
				if inner, ok := v.Type.(*model.Union); ok && state[inner] == stateVisiting {
					b.origins[t].Warnings.AddProblem(t.Pos, "the union is one of its own variants", "that variant is read as free-form")
					v.Type = &model.Any{}
				} else if ok {
					visitType(inner)
				}
			}
		}
		state[t] = stateVisited
	}
	for _, t := range b.types {
		visitType(t)
	}
}
