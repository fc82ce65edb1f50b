package implement

import (
	"cmp"
	"go/types"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// standardVerbs describes the operation that a method's first word implies.
var standardVerbs = []struct {
	pattern *regexp.Regexp
	methods []string
	isItem  bool // the path ends with a parameter
}{
	{regexp.MustCompile(`^(get|find|fetch|read|retrieve|load|lookup)$`), []string{http.MethodGet}, true},
	{regexp.MustCompile(`^(list|search)$`), []string{http.MethodGet}, false},
	{regexp.MustCompile(`^(create|add|new|send|authorize|pay|charge|start|submit)$`), []string{http.MethodPost}, false},
	{regexp.MustCompile(`^(update|set|change|edit)$`), []string{http.MethodPatch, http.MethodPut, http.MethodPost}, true},
	{regexp.MustCompile(`^(delete|remove)$`), []string{http.MethodDelete}, true},
}

// ProposeOperations returns the most likely operation for each of the port's methods.
// A method with no likely operation has a nil Operation.
func ProposeOperations(port *Port, operations []*model.Operation) []plan.MethodSpec {
	var specs []plan.MethodSpec
	for _, fn := range port.Methods {
		spec, highestScore := plan.MethodSpec{Name: fn.Name()}, 0
		verb, noun, _ := strings.Cut(canonicalizeName(plan.FormatWords(fn.Name())), " ")
		nouns := []string{plan.ToSingular(noun)}
		if noun == "" {
			nouns = []string{getResultSubject(fn), plan.ToSingular(port.Name.Pkg().Name())}
		}
		for _, op := range operations {
			if score := scoreOperation(op, fn.Name(), verb, nouns); score > highestScore {
				spec.Operation, highestScore = op, score
			}
		}
		specs = append(specs, spec)
	}
	return specs
}

func getResultSubject(fn *types.Func) string {
	if results := fn.Signature().Results(); results.Len() > 1 {
		t := results.At(0).Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		return (&node{goType: t}).getSubject()
	}
	return ""
}

// scoreOperation returns a positive number if op may implement method, which applies verb to one of nouns.
func scoreOperation(op *model.Operation, method, verb string, nouns []string) int {
	var resources []string // the path's constant segments
	for segment := range strings.SplitSeq(op.Path, "/") {
		if words := plan.ToSingular(plan.FormatWords(segment)); words != "" && !strings.HasPrefix(segment, "{") {
			resources = append(resources, canonicalizeName(words))
		}
	}
	last, isItem := "", strings.HasSuffix(op.Path, "}")
	if len(resources) > 0 {
		last = resources[len(resources)-1]
	}
	hasNoun := slices.ContainsFunc(resources, func(resource string) bool { return slices.Contains(nouns, resource) })
	score := 0
	for _, v := range standardVerbs {
		if v.pattern.MatchString(verb) && slices.Contains(v.methods, op.Method) && v.isItem == isItem && slices.Contains(nouns, last) {
			score = 100
		}
	}
	if action := cmp.Or(map[string]string{"void": "cancel"}[verb], verb); (last == action || last == verb) && op.Method == http.MethodPost && !isItem {
		if score = max(score, 60); hasNoun {
			score = max(score, 90)
		}
	}
	if op.Name == method {
		score = 200
	}
	if op.Deprecated {
		score /= 2
	}
	return max(0, score-2*len(resources)-len(op.PathParams))
}
