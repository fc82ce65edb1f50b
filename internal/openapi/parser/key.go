package parser

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/schema"
)

// The names that are idempotency keys wherever they are declared.
var (
	keyHeaders    = []string{"idempotency-key", "idempotence-key", "x-idempotency-key", "paypal-request-id"}
	keyProperties = []string{"idempotency_key", "IdempotencyKey", "ClientToken", "ClientRequestToken"}
)

// The names that may be keys, in lower case and without punctuation.
var (
	probableKeyPattern = regexp.MustCompile(`idempoten|repeatabilityrequestid|dedup(e|lication)?(id|key|token)$`)
	possibleKeyPattern = regexp.MustCompile(`((^|^x|client|creator|unique)request(id|token|key)|clienttoken|uniquekey)$`)
)

func isWellKnownKey(key model.Key) bool {
	if key.In == model.InHeader {
		return slices.Contains(keyHeaders, strings.ToLower(key.WireName))
	}
	return slices.Contains(keyProperties, key.WireName)
}

func suggestKey(op *operation) *model.Key {
	for _, pattern := range []*regexp.Regexp{probableKeyPattern, possibleKeyPattern} {
		for _, key := range listKeyCandidates(op) {
			if cause, _ := checkKeyLocation(op, key); cause == "" && pattern.MatchString(diag.NormalizeName(key.WireName)) && findOtherPurpose(op, key) == "" {
				return &key
			}
		}
	}
	return nil
}

// getBodyStruct returns the struct that is op's body, or nil.
func getBodyStruct(op *operation) *model.Struct {
	if op.Body == nil {
		return nil
	}
	s, _ := schema.UnwrapNullable(op.Body.Type).(*model.Struct)
	return s
}

// listKeyCandidates returns the declared parameters and properties that could carry a key.
func listKeyCandidates(op *operation) []model.Key {
	var keys []model.Key
	for _, in := range []model.Location{model.InHeader, model.InQuery} {
		for _, p := range op.Params {
			if p.In == in {
				keys = append(keys, model.Key{In: in, WireName: p.WireName})
			}
		}
	}
	if s := getBodyStruct(op); s != nil {
		for _, f := range s.Fields {
			keys = append(keys, model.Key{In: model.InBody, WireName: f.WireName})
		}
	}
	return keys
}

func newKeyMatcher(key model.Key) func(*model.Param) bool {
	return func(p *model.Param) bool { return p.In == key.In && isSameName(p.In, p.WireName, key.WireName) }
}

func findField(s *model.Struct, wireName string) *model.Field {
	if s != nil {
		if i := slices.IndexFunc(s.Fields, func(f *model.Field) bool { return f.WireName == wireName }); i >= 0 {
			return s.Fields[i]
		}
	}
	return nil
}

// getDeclaredKeyType returns the type that op declares at the location key, or nil.
func getDeclaredKeyType(op *operation, key model.Key) model.Type {
	if declaration := findKeyDeclaration(op, key); declaration != nil {
		return declaration.Type
	}
	return nil
}

// findKeyDeclaration returns the parameter or property that op declares at the location key, or nil.
func findKeyDeclaration(op *operation, key model.Key) *model.Param {
	if i := slices.IndexFunc(op.Params, newKeyMatcher(key)); i >= 0 {
		return op.Params[i]
	}
	if f := findField(getBodyStruct(op), key.WireName); f != nil && key.In == model.InBody {
		return &model.Param{Type: schema.UnwrapNullable(f.Type), Deprecated: f.Deprecated, Doc: f.Doc}
	}
	return nil
}

// checkKeyLocation returns a cause and a suggested fix if op cannot send a key at the
// location key. Otherwise it returns empty strings.
func checkKeyLocation(op *operation, key model.Key) (cause, suggestedFix string) {
	switch key.In {
	case model.InHeader, model.InQuery:
		if key.WireName == "" || key.In == model.InHeader && !httpguts.ValidHeaderFieldName(key.WireName) {
			return fmt.Sprintf("%q is not a valid %s name", key.WireName, key.In), "use a name such as Idempotency-Key"
		}
	case model.InBody:
		s := getBodyStruct(op)
		if s == nil {
			return op.getLabel() + " has no object body that can contain the key", "put the key in a header or the query"
		}
		switch f := findField(s, key.WireName); {
		case f == nil:
		case f.ReadOnly:
			return fmt.Sprintf("the property %q is read-only, so it is never sent", key.WireName), "choose another property, or correct it with an overlay"
		case op.Body.Format == model.XML && f.XML != (model.XMLName{}) && f.XML != (model.XMLName{Name: f.WireName}):
			return fmt.Sprintf("the property %q is not a plain XML element of that name, which is how a key is sent", key.WireName),
				"put the key in a header or the query, or rename the property with an overlay"
		}
	default:
		return fmt.Sprintf("%q is not a key location", key.In), "put it in a header, the query or the body"
	}
	switch t := getDeclaredKeyType(op, key).(type) {
	case nil, *model.Any:
		return "", ""
	case *model.Scalar:
		if t.Kind == model.String {
			return "", ""
		}
	}
	return fmt.Sprintf("%s of %s is not a plain string", describeKey(key), op.getLabel()), "choose another location, or correct its type with an overlay"
}

// checkKeyTypo is like [checkKeyLocation] for an undeclared key whose name is similar to a
// declared name. The provider would ignore such a key and apply a retried write twice.
func checkKeyTypo(op *operation, key model.Key) (cause, suggestedFix string) {
	if getDeclaredKeyType(op, key) != nil {
		return "", ""
	}
	cause = fmt.Sprintf("%s does not declare %s", op.getLabel(), describeKey(key))
	for _, declared := range listKeyCandidates(op) {
		if declared.In == key.In && diag.ComputeEditDistance(declared.WireName, key.WireName) <= min(2, len(key.WireName)/5) {
			return cause, fmt.Sprintf("did you mean %q? If not, declare the key with an overlay", declared.WireName)
		}
	}
	if key.In == model.InBody {
		op.Warnings.AddProblem(op.override.Operation.Pos, cause, "the property is added to the body")
	}
	return "", ""
}

func listWireNames(s *model.Struct) []string {
	var names []string
	for _, f := range s.Fields {
		names = append(names, f.WireName)
	}
	return names
}

// reserveKeys removes the keys from the parameters and marks the key fields of the bodies.
// It first copies a body struct that has other uses.
func (r *reader) reserveKeys() {
	type keyUsage struct {
		body     *model.Struct
		wireName string
	}
	keyedUseCounts := map[keyUsage]int{}
	for _, op := range r.ops {
		if op.Key != nil && op.Key.In == model.InBody {
			keyedUseCounts[keyUsage{getBodyStruct(op), op.Key.WireName}]++
		}
	}
	useCounts := schema.CountUses(listTypeSlots(r.ops))
	for _, op := range r.ops {
		if op.Key == nil {
			continue
		}
		if op.Key.In != model.InBody {
			op.Params = slices.DeleteFunc(op.Params, newKeyMatcher(*op.Key))
			continue
		}
		s := getBodyStruct(op)
		if useCounts[s] > keyedUseCounts[keyUsage{s, op.Key.WireName}] {
			s = r.builder.CopyStruct(s, op.Name+"Request")
		}
		f := findField(s, op.Key.WireName)
		if f == nil {
			f = &model.Field{WireName: op.Key.WireName}
			s.Fields = append(s.Fields, f)
		}
		if f.Type = schema.UnwrapNullable(f.Type); !isScalar(f.Type) {
			f.Type = &model.Scalar{Kind: model.String}
		}
		f.IsKey, op.Body.Type, op.Body.Required = true, s, true
	}
}

func isScalar(t model.Type) bool {
	_, ok := t.(*model.Scalar)
	return ok
}
