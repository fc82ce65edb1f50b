package diff

import (
	"cmp"
	"slices"
)

// Change is one difference between two versions of a client.
type Change struct {
	// Symbol is the affected Go name, such as Client.Pay or Payment.Status.
	Symbol   string `json:"symbol"`
	Kind     Kind   `json:"kind"`
	Effect   Effect `json:"effect"`
	Breaking bool   `json:"breaking"`
	Safety   bool   `json:"safety"`
	// Message describes the change. All text from the document is Go-quoted.
	Message string `json:"message"`
	// Old and New are the symbol's Go types, if they differ.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Operation is one method that uses the changed type.
	Operation string `json:"operation,omitempty"`
	// Problem is the error that `outguard generate` reports for the new version.
	Problem string `json:"problem,omitempty"`

	inResponse bool
}

// Effect is the consequence of a change for code that uses the symbol.
type Effect string

// The effects. All but None are breaking.
const (
	None     Effect = "none"
	Behavior Effect = "behavior" // the code compiles, but behaves differently
	Compile  Effect = "compile"  // the code no longer compiles
)

func (e Effect) getSeverity() int { return slices.Index([]Effect{None, Behavior, Compile}, e) }

// Kind is the machine-readable category of a change.
type Kind string

// The kinds that affect safety.
const (
	ClassChanged          Kind = "class-changed"
	KeyRemoved            Kind = "key-removed"
	KeyMoved              Kind = "key-moved"
	KeyShortened          Kind = "key-shortened"
	KeyChanged            Kind = "key-changed"
	ProfileChanged        Kind = "profile-changed"
	OperationRemoved      Kind = "operation-removed"
	SettingMismatch       Kind = "setting-misfit"
	RouteChanged          Kind = "route-changed"
	ServerChanged         Kind = "server-changed"
	CredentialsChanged    Kind = "credentials-changed"
	ScopeRequired         Kind = "scope-required"
	VersionChanged        Kind = "version-changed"
	SuccessChanged        Kind = "success-changed"
	DefaultChanged        Kind = "default-changed"
	FormatChanged         Kind = "format-changed"
	LimitTightened        Kind = "limit-tightened"
	ResponseGainedValue   Kind = "reply-gained-value"
	ResponseGainedVariant Kind = "reply-gained-variant"
	ResponseLostRequired  Kind = "reply-lost-required"
	RequestGainedRequired Kind = "request-gained-required"
)

// safetyKinds lists the kinds that affect safety, in report order.
var safetyKinds = []Kind{
	ClassChanged, KeyRemoved, KeyMoved, KeyShortened, KeyChanged, ProfileChanged, OperationRemoved, SettingMismatch, RouteChanged,
	ServerChanged, CredentialsChanged, ScopeRequired, VersionChanged, SuccessChanged, DefaultChanged, FormatChanged, LimitTightened,
	ResponseGainedValue, ResponseGainedVariant, ResponseLostRequired, RequestGainedRequired,
}

// The other kinds.
const (
	Added           Kind = "added"
	Removed         Kind = "removed"
	Renamed         Kind = "renamed"
	TypeChanged     Kind = "type-changed"
	NotComparable   Kind = "not-comparable"
	PresenceChanged Kind = "presence-changed"
	EncodingChanged Kind = "encoding-changed"
	LimitChanged    Kind = "limit-changed"
	Deprecated      Kind = "deprecated"
)

// getRank returns the sort position of c; the most severe change has the lowest.
func (c *Change) getRank() int {
	if i := slices.Index(safetyKinds, c.Kind); i >= 0 {
		return i
	}
	return len(safetyKinds) + Compile.getSeverity() - c.Effect.getSeverity()
}

func compareChanges(a, b *Change) int {
	return cmp.Or(cmp.Compare(a.getRank(), b.getRank()), cmp.Compare(a.Symbol, b.Symbol), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Problem, b.Problem))
}

// HasBreakingChange reports whether any of the changes is breaking.
func HasBreakingChange(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Breaking })
}
