package plan

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/emit"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

var resourceWeights = weightTable{
	{regexp.MustCompile(`^(payments?|payment intents)$`), 12},
	{regexp.MustCompile(`^(charges?|orders?|messages?|emails?)$`), 8},
	{regexp.MustCompile(`payment|refund|order`), 4},
}

// SelectDefaultMethods returns the port's methods when the user lists no operation:
// the highest-scoring operation of each class, preferably on the same resource.
func SelectDefaultMethods(ops []*model.Operation) []MethodSpec {
	var selected []MethodSpec
	for _, class := range []model.Class{model.Keyed, model.Once, model.Read} {
		ofClass := slices.DeleteFunc(slices.Clone(ops), func(op *model.Operation) bool { return op.Class != class || deletesOtherResource(op, selected) })
		if len(ofClass) > 0 {
			op := slices.MaxFunc(ofClass, func(a, b *model.Operation) int {
				return cmp.Compare(scoreOperation(a, selected), scoreOperation(b, selected))
			})
			name := SuggestMethodName(op)
			if slices.ContainsFunc(ops, func(other *model.Operation) bool { return other != op && SuggestMethodName(other) == name }) {
				name = op.Name
			}
			selected = append(selected, MethodSpec{name, op})
		}
	}
	return selected
}

// deletesOtherResource reports whether op deletes something that the first of selected does not create.
func deletesOtherResource(op *model.Operation, selected []MethodSpec) bool {
	return op.Method == http.MethodDelete && len(selected) > 0 && !strings.HasPrefix(op.Path, selected[0].Path)
}

func scoreOperation(op *model.Operation, selected []MethodSpec) int {
	segments := strings.Split(strings.Trim(op.Path, "/"), "/")
	score := resourceWeights.getWeight(segments[len(segments)-1]) - len(segments)
	addPoints := func(points int, condition bool) {
		if condition {
			score += points
		}
	}
	addPoints(-100, op.Deprecated)
	addPoints(4, op.Method == http.MethodPost || op.Method == http.MethodGet)
	addPoints(2, op.Class == model.Read && strings.HasSuffix(op.Path, "}"))
	for _, method := range selected {
		subpath, ok := strings.CutPrefix(op.Path, method.Path+"/{")
		addPoints(10, ok)
		addPoints(10, ok && op.Class == model.Read && !strings.Contains(subpath, "/"))
	}
	if op.Body != nil {
		addPoints(4, hasTopWeightProperty(op.Body.Type, requestWeights))
	}
	if response := emit.FindSuccessContent(op); response != nil {
		addPoints(4, response.Format == model.JSON)
		addPoints(6, hasTopWeightProperty(response.Type, responseWeights))
	}
	return score
}

// hasTopWeightProperty reports whether t has a property whose name has the table's highest weight.
func hasTopWeightProperty(t model.Type, weights weightTable) bool {
	s, ok := schema.UnwrapNullable(t).(*model.Struct)
	return ok && slices.ContainsFunc(s.Fields, func(f *model.Field) bool { return weights.getWeight(f.WireName) == weights[0].weight })
}
