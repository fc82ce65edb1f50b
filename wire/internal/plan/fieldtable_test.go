package plan

import (
	"fmt"
	"testing"
)

func TestGetFieldDistinguishesNamesWithEqualHashes(t *testing.T) {
	fields := []*Field{{Name: ""}}
	for i := range 100 {
		fields = append(fields, &Field{Name: fmt.Sprintf("a%03d_name", 2*i)})
	}
	owner := &Type{fieldsByName: newFieldTable(fields)}
	for i, f := range fields {
		if actual := owner.GetField([]byte(f.Name)); actual != f {
			t.Errorf("name %q: actual %v", f.Name, actual)
		}
		if name := fmt.Appendf(nil, "a%03d_name", 2*i+1); owner.GetField(name) != nil {
			t.Errorf("the undeclared name %q has a field", name)
		}
	}
}
