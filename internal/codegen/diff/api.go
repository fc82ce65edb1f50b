package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

func (c *comparison) compareAPIs(before, after *model.API, mismatches []parser.OptionMismatch) {
	clientLoc := location{symbol: constructorName}
	if before.Server != after.Server {
		c.recordChange(clientLoc, "server", ServerChanged, Behavior, "the server was %q and is %q", before.Server, after.Server)
	}
	if before.Provider != after.Provider || !reflect.DeepEqual(before.Idempotency, after.Idempotency) {
		c.recordChange(clientLoc, "profile", ProfileChanged, Behavior, "the provider or idempotency setting in outguard.yaml changed")
	}
	c.compareSchemes(before.Schemes, after.Schemes)

	pairs, removed, added := matchItems(before.Operations, after.Operations,
		func(op *model.Operation) string { return op.ID + " " + normalizeRoute(op) },
		func(op *model.Operation) string { return op.ID },
		normalizeRoute,
		func(op *model.Operation) string { return op.Name })
	for _, op := range added {
		c.recordChange(locateMethod(op), declarationAspect, Added, None, "is new: %q, class %s", op.Method+" "+op.Path, op.Class)
	}
	c.reportRemovedOperations(removed, mismatches)
	c.compareSecurity(pairs)
	for _, p := range pairs {
		c.compareOperations(p.before, p.after)
		if p.before.Server+p.after.Server != "" {
			if from, to := cmp.Or(p.before.Server, before.Server), cmp.Or(p.after.Server, after.Server); from != to {
				c.recordChange(locateMethod(p.before), "server", ServerChanged, Behavior, "its server was %q and is %q", from, to)
			}
		}
	}
	c.compareEvents(before, after)
	c.compareQueuedTypes()
}

// reportRemovedOperations reports the removed operations, and the settings that no longer match the document.
func (c *comparison) reportRemovedOperations(removed []*model.Operation, mismatches []parser.OptionMismatch) {
	byName := map[string]*Change{}
	for _, op := range removed {
		name := op.Method + " " + op.Path
		change := c.recordChange(locateMethod(op), declarationAspect, OperationRemoved, Behavior, "the operation %q was removed", name)
		byName[name], byName[cmp.Or(op.ID, name)] = change, change
	}
	for _, mismatch := range mismatches {
		change := byName[mismatch.MissingOperation]
		if change == nil {
			change = c.recordChange(location{symbol: clientType}, mismatch.Cause, SettingMismatch, Compile, "cannot be generated: a setting no longer matches the document")
		}
		change.Problem = mismatch.Error()
	}
}

func (c *comparison) compareSchemes(before, after []*model.Scheme) {
	pairs, _, _ := matchItems(before, after, func(s *model.Scheme) string { return s.ID }, func(s *model.Scheme) string { return s.Name })
	for _, p := range pairs {
		loc := location{symbol: credentialsType + "." + p.before.Name}
		if from, to := describeScheme(p.before), describeScheme(p.after); from != to {
			c.recordChange(loc, declarationAspect, CredentialsChanged, Behavior, "was %s and is %s", from, to)
		}
		c.recordRename(loc, credentialsType+"."+p.after.Name)
	}
}

func describeScheme(s *model.Scheme) string {
	switch s.Kind {
	case model.APIKey:
		return "a key in " + describeWireName(s.In, normalizeName(s.In, s.WireName))
	case model.Basic:
		return "a user name and password"
	case model.Bearer:
		return "a bearer token"
	case model.OAuth2:
		if len(s.Scopes) > 0 {
			return fmt.Sprintf("OAuth 2 with the token URL %q and the scopes %q", s.TokenURL, s.Scopes)
		}
		return fmt.Sprintf("OAuth 2 with the token URL %q", s.TokenURL)
	case model.MutualTLS:
		return "a client certificate"
	default:
		return fmt.Sprintf("the HTTP scheme %q", strings.ToLower(s.WireName))
	}
}

// compareSecurity reports each change of credentials once, for all the operations that share it.
func (c *comparison) compareSecurity(ops []pair[*model.Operation]) {
	const maxNames = 5
	methods := map[pair[string]][]string{}
	losesAlternative := map[pair[string]]bool{}
	for _, p := range ops {
		before, after := listAuthAlternatives(p.before), listAuthAlternatives(p.after)
		if !slices.Equal(before, after) {
			change := pair[string]{strings.Join(before, " or "), strings.Join(after, " or ")}
			methods[change] = append(methods[change], p.before.Name)
			losesAlternative[change] = slices.ContainsFunc(before, func(alternative string) bool { return !slices.Contains(after, alternative) })
		}
	}
	for change, names := range methods {
		if slices.Sort(names); len(names) > maxNames {
			names = append(names[:maxNames], "and "+strconv.Itoa(len(names)-maxNames)+" more")
		}
		kind, effect := Added, None
		if losesAlternative[change] {
			kind, effect = CredentialsChanged, Behavior
		}
		c.recordChange(location{symbol: credentialsType}, change.before+"\n"+change.after, kind, effect,
			"%s required %s, and now %s", strings.Join(names, ", "), change.before, change.after)
	}
}

// listAuthAlternatives lists the combinations of schemes that authorize a call of op.
func listAuthAlternatives(op *model.Operation) []string {
	const anonymous = "no credentials"
	alternatives := map[string]bool{}
	for _, schemes := range op.Security {
		var names []string
		for _, s := range schemes {
			names = append(names, s.Name)
		}
		slices.Sort(names)
		alternatives[cmp.Or(strings.Join(names, " with "), anonymous)] = true
	}
	if len(alternatives) == 0 {
		return []string{anonymous}
	}
	return slices.Sorted(maps.Keys(alternatives))
}
