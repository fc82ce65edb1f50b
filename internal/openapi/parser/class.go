package parser

import (
	"cmp"
	"fmt"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/profile"
)

// classifyOperations assigns each operation its class, and removes idempotency keys
// from the arguments that the caller supplies.
func (r *reader) classifyOperations() {
	for _, op := range r.ops {
		if !r.checkOverride(op) {
			op.override = Override{Operation: op.override.Operation, Paging: op.override.Paging}
		}
		r.assignClass(op)
		if op.Class == model.Once && op.override.Class == "" && r.profile.SupportsMethod(op.Method) {
			op.SuggestedKey = suggestKey(op)
		}
		if op.Key != nil {
			op.Key.MaxLength, op.KeyDeclared = r.getMaxKeyLength(op), getDeclaredKeyType(op, *op.Key) != nil
			op.KeyDeclaration = findKeyDeclaration(op, *op.Key)
		}
	}
	r.reserveKeys()
}

func (r *reader) checkOverride(op *operation) bool {
	override := op.override
	var cause, suggestedFix string
	switch {
	case override.Class != "" && override.Class != model.Read && override.Class != model.Keyed && override.Class != model.Once:
		cause, suggestedFix = fmt.Sprintf("%q is not a class", override.Class), "use read, keyed or once"
	case override.Key != nil && override.Idempotent:
		cause, suggestedFix = op.getLabel()+" has a key and is also declared idempotent, which sends no key", "keep one of the two"
	case (override.Key != nil || override.Idempotent) && override.Class != "" && override.Class != model.Keyed:
		cause, suggestedFix = fmt.Sprintf("%s cannot be both %s and keyed", op.getLabel(), override.Class), "remove the class, or the key"
	case override.Key != nil:
		if cause, suggestedFix = checkKeyLocation(op, *override.Key); cause == "" {
			cause, suggestedFix = checkKeyTypo(op, *override.Key)
		}
	}
	if cause != "" {
		r.reportMismatch(override.Operation.Pos, cause, suggestedFix)
	}
	return cause == ""
}

func (r *reader) assignClass(op *operation) {
	const configured = "set in outguard.yaml"
	switch override := op.override; {
	case override.Key != nil:
		op.Class, op.Key, op.ClassReason = model.Keyed, new(*override.Key), describeKey(*override.Key)+" is "+configured
	case override.Idempotent:
		op.Class, op.ClassReason = model.Keyed, "naturally idempotent, as "+configured
	case override.Class == model.Read || override.Class == model.Once:
		op.Class, op.ClassReason = override.Class, configured
	case override.Class == "" && profile.IsSafeMethod(op.Method):
		op.Class, op.ClassReason = model.Read, op.Method+" is a read"
	default:
		op.Class = model.Keyed
		if op.Key, op.ClassReason = r.findKey(op); op.Key != nil {
			return
		}
		if op.Class = model.Once; override.Class == model.Keyed {
			r.reportMismatch(override.Operation.Pos, fmt.Sprintf("%s cannot be keyed: %s", op.getLabel(), op.ClassReason),
				"set the location of its key, or declare it idempotent")
		}
	}
}

// findKey returns the idempotency key of the write op, or nil, and the reason for that result.
func (r *reader) findKey(op *operation) (*model.Key, string) {
	profileKey := model.Key{In: model.InHeader, WireName: r.profile.Header}
	if r.profile.Member != "" {
		profileKey = model.Key{In: model.InBody, WireName: r.profile.Member}
	}
	if profileKey.WireName != "" {
		providerName := cmp.Or(r.opts.Provider, "the provider")
		isDeclared := getDeclaredKeyType(op, profileKey) != nil
		cause, _ := checkKeyLocation(op, profileKey)
		switch isHonoured := r.profile.SupportsMethod(op.Method); {
		case findOtherPurpose(op, profileKey) != "":
			return nil, describeKey(profileKey) + " " + findOtherPurpose(op, profileKey)
		case isHonoured && cause == "" && (isDeclared || !r.profile.DeclaredOnly):
			return &profileKey, fmt.Sprintf("%s honours %s", providerName, describeKey(profileKey))
		case !isHonoured && isDeclared:
			return nil, fmt.Sprintf("%s does not honour %s on %s", providerName, describeKey(profileKey), op.Method)
		}
	}
	reason := op.Method + " with no idempotency key"
	for _, key := range listKeyCandidates(op) {
		if cause, _ := checkKeyLocation(op, key); cause != "" || !isWellKnownKey(key) {
			continue
		}
		purpose := findOtherPurpose(op, key)
		if purpose == "" {
			return &key, "declares " + describeKey(key)
		}
		reason = describeKey(key) + " " + purpose
	}
	return nil, reason
}

// getMaxKeyLength returns the maximum length of op's key: the override if set,
// otherwise the smaller of the document's and the profile's limits.
func (r *reader) getMaxKeyLength(op *operation) int {
	if op.Key.MaxLength > 0 {
		return op.Key.MaxLength // set by the user's override
	}
	declaredLength := 0
	if scalar, ok := getDeclaredKeyType(op, *op.Key).(*model.Scalar); ok {
		declaredLength = scalar.MaxLength
	}
	if declaredLength > 0 && r.profile.MaxLength > 0 {
		return min(declaredLength, r.profile.MaxLength)
	}
	return cmp.Or(declaredLength, r.profile.MaxLength)
}

func describeKey(key model.Key) string {
	switch key.In {
	case model.InBody:
		return "the body property " + key.WireName
	case model.InQuery:
		return "the query parameter " + key.WireName
	}
	return "the header " + key.WireName
}
