package implement

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
)

// matchLeaves pairs each domain leaf with its client values. It returns the pairs, and
// for each other leaf the reason why it has no match, which may be "".
func (f *function) matchLeaves(leaves []*node, m *matcher) (pairs []pair, obstacles map[*node]string) {
	obstacles = map[*node]string{}
	matches, claimCounts := map[*node][]*node{}, map[*node]int{}
	for _, leaf := range leaves {
		if matches[leaf] = m.findMatches(leaf); len(matches[leaf]) == 1 {
			claimCounts[matches[leaf][0]]++
		}
	}
	for _, leaf := range leaves {
		clients := matches[leaf]
		isConvertible := func(client *node) bool { return f.findObstacle(f.orderPair(leaf, client)) == "" }
		switch {
		case len(clients) == 0, f.isRequest && isInUnrelatedObject(leaf, clients[0], claimCounts):
			obstacles[leaf] = ""
		case len(clients) > 1 && (f.isRequest || !areAlternatives(clients)), f.isRequest && claimCounts[clients[0]] > 1:
			obstacles[leaf] = "the name is ambiguous" + formatCandidates(clients[:min(len(clients), 3)])
		case !isConvertible(clients[0]):
			obstacles[leaf] = f.findObstacle(f.orderPair(leaf, clients[0])) + formatCandidates(clients[:1])
		default:
			for _, client := range filterNodes(clients, isConvertible) {
				pairs = append(pairs, pair{leaf, client})
			}
		}
	}
	return pairs, obstacles
}

// isInUnrelatedObject reports whether client is in an optional object that the domain does not
// have: leaf is less deeply nested, and no leaf matches another required property of that object.
func isInUnrelatedObject(leaf, client *node, claimCounts map[*node]int) bool {
	if client.getDepth() <= max(leaf.getDepth(), 1) || client.parent.isRequired || client.parent.isMoney() {
		return false
	}
	return client.findSibling(func(n *node) bool {
		return n.isRequired && len(n.values) != 1 && claimCounts[n] == 0 && n.kind != kindRecord
	}) != nil && !client.parent.isVariant
}

// listCandidates returns the unpaired client values that most resemble leaf.
func listCandidates(leaf *node, m *matcher, pairs []pair) []*node {
	return rankCandidates(m.nodes, func(n *node) int {
		isPaired := slices.ContainsFunc(pairs, func(p pair) bool { return p.client == n })
		if isPaired || n.kind == kindRecord && leaf.kind != kindOpaque || n.kind == kindUnion || (n.kind == kindBool) != (leaf.kind == kindBool) {
			return 0
		}
		return scoreSimilarity(leaf, n)
	})
}

// behaviorPattern matches the optional properties whose default decides whether money is moved.
var behaviorPattern = regexp.MustCompile(`^(capture|capture (method|mode|delay hours)|auto ?capture|autocomplete|confirm)$`)

// planRequest adds the assignments from leaves to targets. It returns a marked
// statement for each leaf that is not sent.
func (f *function) planRequest(leaves, targets []*node, m *matcher) (unsent []string) {
	pairs, obstacles := f.matchLeaves(leaves, m)
	f.sentPairs = pairs
	for _, p := range pairs {
		isOptional := slices.ContainsFunc(p.client.listPath(), func(n *node) bool { return !n.isRequired })
		f.addAssignment(p.client, assignment{source: p.domain, isEssential: !isOptional})
	}
	unpaired := filterNodes(leaves, func(leaf *node) bool { _, ok := obstacles[leaf]; return ok })
	for _, leaf := range unpaired {
		reason := ": " + obstacles[leaf]
		if obstacles[leaf] == "" {
			reason = formatCandidates(listCandidates(leaf, m, pairs))
		}
		unsent = append(unsent, fmt.Sprintf("_ = %s // %s is not sent%s", Marker, leaf.formatSelector(), reason))
	}
	f.planRequired(targets, unpaired)
	return unsent
}

// planRequired adds a constant or a marker for each of nodes that the request needs and no leaf sets.
func (f *function) planRequired(nodes, unpaired []*node) {
	for _, n := range nodes {
		_, isAssigned := f.assignments[n]
		switch isStruct := n.kind == kindRecord && n.parent == nil; {
		case isAssigned:
		case f.isWritten[n], isStruct:
			if children := n.getChildren(); f.isWritten[n] || n.isRequired || slices.ContainsFunc(children, (*node).selectsBehavior) {
				f.planRequired(children, unpaired)
			}
		case n.selectsFullResponse:
			f.addAssignment(n, assignment{code: wrapValue(n, strconv.Quote(plan.FullResponsePreference))})
		case n.isRequired && len(n.values) == 1:
			f.addAssignment(n, assignment{code: wrapValue(n, n.values[0].code)})
		case n.isRequired:
			f.hasRequiredMarker = true
			f.addMarker(n, "the provider requires it"+formatValueCandidates(n, unpaired))
		case n.selectsBehavior():
			f.addMarker(n, "it decides when the money is moved"+formatValueCandidates(n, nil))
		}
	}
}

func (n *node) selectsBehavior() bool {
	return n.getDepth() == 1 && behaviorPattern.MatchString(n.words)
}

// formatValueCandidates returns the likely values of the request's property n.
func formatValueCandidates(n *node, unpaired []*node) string {
	var names []string
	switch n.kind {
	case kindBool:
		names = []string{wrapValue(n, "true"), wrapValue(n, "false")}
	case kindEnum:
		for _, v := range n.values[:min(len(n.values), 4)] {
			names = append(names, wrapValue(n, v.code))
		}
	default:
	}
	for _, leaf := range rankCandidates(unpaired, func(leaf *node) int { return scoreSimilarity(leaf, n) }) {
		names = append(names, leaf.formatSelector())
	}
	return formatCandidateNames(names)
}

// planResponse adds the assignments from the response in to out, and returns the pairs.
func (f *function) planResponse(in, out *node, examples []any) []pair {
	m := newResponseMatcher(in)
	leaves := listLeaves([]*node{out})
	pairs, obstacles := f.matchLeaves(leaves, m)
	if client := findRootMatch(in, out, m); client != nil && f.findObstacle(client, out) == "" {
		pairs, obstacles = []pair{{out, client}}, nil
	}
	isNamed := func(n *node, name string) bool { return canonicalizeName(n.getOwnWords()) == name }
	f.statusDoubt = findStatusDoubt(m)
	if slices.ContainsFunc(pairs, func(p pair) bool { return isNamed(p.domain, "id") && !isNamed(p.client, "id") }) {
		f.statusDoubt = "it is the status of another resource"
	}
	hasStatus := slices.ContainsFunc(pairs, func(p pair) bool { return isNamed(p.client, "status") })
	isAttempt := slices.ContainsFunc(pairs, func(p pair) bool {
		return isNamed(p.client, "status") && plan.IsResultCode(p.client.wireName) && len(p.client.listEnumValues()) > 0
	})
	for _, p := range pairs {
		isMoney := p.domain.isAmount() || p.domain.isCurrency()
		isOmittedByExample := slices.ContainsFunc(examples, func(example any) bool { return !p.client.isPresentIn(example) })
		needsID := !hasStatus || !isAttempt && len(examples) > 0 && !isOmittedByExample // a decline or a redirect may have no id
		isIdentity := p.domain.getDepth() <= 1 && (isNamed(p.client, "status") || isNamed(p.client, "id") && needsID)
		a := assignment{source: p.client, isEssential: (isMoney || isIdentity) && len(p.domain.listNilChecks()) == 0}
		a.isSometimesAbsent = a.isEssential && isMoney && isOmittedByExample
		a.isIdentifier = isIdentity
		if !a.isEssential && p.domain.getDepth() == 1 && isNamed(p.client, "id") && (p.client.indirection != plan.Direct || p.client.kind == kindString) {
			a.essentialIf = formatIsAccepted(p.client, pairs, examples)
		}
		if p.domain.isAmount() {
			a.capturedAmount = findCapturedAmount(p.client, pairs)
		}
		if _, isAssigned := f.assignments[p.domain]; isAssigned || slices.ContainsFunc(pairs, func(other pair) bool { return other.domain == p.domain && other != p }) {
			a.isEssential, a.isSometimesAbsent = false, false
			a.alternatives = slices.Concat(f.assignments[p.domain].alternatives, []*node{p.client})
		}
		f.addAssignment(p.domain, a)
	}
	for _, leaf := range leaves {
		if reason, isUnpaired := obstacles[leaf]; isUnpaired && reason == "" {
			f.addMarker(leaf, "no property matches"+formatCandidates(listCandidates(leaf, m, pairs)))
		} else if isUnpaired {
			f.addMarker(leaf, reason)
		}
	}
	return pairs
}

// formatIsAccepted returns the condition that the status beside id is an accepted one for which
// no example omits id. It returns "" if there is no such status, or if none of pairs maps it.
func formatIsAccepted(id *node, pairs []pair, examples []any) string {
	status := id.findSibling(func(n *node) bool {
		return canonicalizeName(n.getOwnWords()) == "status" && slices.ContainsFunc(pairs, func(p pair) bool { return p.client == n })
	})
	if status == nil {
		return ""
	}
	accepted := filterValues(status.listEnumValues(), func(v enumValue) bool {
		return plan.IsAcceptedStatus(v.text) && !slices.ContainsFunc(examples, func(example any) bool {
			return status.getValueIn(example) == v.text && !id.isPresentIn(example)
		})
	})
	if len(accepted) == 0 {
		return ""
	}
	return strings.Join(append(status.listNilChecks(), plan.FormatIsOneOf(status.formatValue(), listCodes(accepted))), " && ")
}

func newResponseMatcher(in *node) *matcher {
	if in.kind == kindRecord {
		in.words, in.isElidable = in.getSubject(), true
	}
	return newMatcher([]*node{in}, false)
}

// findRootMatch returns the response, or its only list, for a result that is not a struct.
func findRootMatch(in, out *node, m *matcher) *node {
	lists := filterNodes(m.nodes, func(n *node) bool {
		return n.kind == kindList && !auxiliaryPattern.MatchString(n.words) && (n.parent == nil || n.parent.isElidable)
	})
	switch {
	case out.kind == kindRecord:
		return nil
	case in.kind != kindRecord && in.kind != kindUnion:
		return in
	case out.kind == kindList && len(lists) == 1:
		return lists[0]
	default:
		return nil
	}
}

// findStatusDoubt returns a warning if the response has transactions with their own statuses.
func findStatusDoubt(m *matcher) string {
	for _, n := range m.nodes {
		if n.kind == kindList && n.parent != nil && n.parent.isElidable && plan.HasNestedStatus(n.wireName, n.model) {
			return "a transaction in " + n.name + " has its own status, and may have been declined"
		}
	}
	return ""
}

// isPresentIn reports whether the response example has a value for n.
func (n *node) isPresentIn(example any) bool { return n.getValueIn(example) != nil }

// getValueIn returns the value of n in the response example, or nil.
func (n *node) getValueIn(example any) any {
	for _, step := range n.listPath() {
		if object, _ := example.(map[string]any); step.wireName != "" {
			example = object[step.wireName]
		}
	}
	return example
}

// requireRecordFunction returns the name of the function that converts the type of source to
// that of target, and writes it if it is new.
func (g *generator) requireRecordFunction(source, target *node, isRequest bool, examples ...any) string {
	key := source.typeName + " " + target.typeName + " " + target.words
	if target.kind == kindRecord || target.kind == kindUnion {
		key = source.typeName + " " + target.typeName
	}
	if name := g.functionNames[key]; name != "" {
		return name
	}
	name, index := g.allocateFunctionName(source, target, isRequest), len(g.code.Functions)
	g.functionNames[key], g.code.Functions = name, append(g.code.Functions, "")

	f := g.newFunction(name, isRequest, g.newLocalScope())
	in, out := f.newRecordVariables(source, target)
	f.zeros = out.formatZero() + ", "
	var unsent []string
	if isRequest {
		unsent = f.planRecordRequest(in, out)
	} else {
		g.responsePairs[name] = f.planResponse(in, out, examples)
	}
	declaration := f.declareMapper("in " + in.typeName) // precedes the body, which may call f
	f.writeTargets([]*node{out})
	f.lines = append(f.lines, unsent...)
	g.code.Functions[index] = fmt.Sprintf("%s (%s, error) {\nvar out %[2]s\n%sreturn out, nil\n}\n", declaration, out.typeName, f.formatBody())
	return name
}

// newRecordVariables returns the parameter and the result of the function that converts source to target.
func (f *function) newRecordVariables(source, target *node) (in, out *node) {
	domain, client := f.orderPair(source, target)
	domainName, clientName := "out", "in"
	if f.isRequest {
		domainName, clientName = clientName, domainName
	}
	return f.orderPair(f.newRootNode(domainName, domain), f.newClientNode(nil, clientName, client.model, client.typeName, f.isRequest))
}

func (f *function) planRecordRequest(in, out *node) (unsent []string) {
	return f.planRequest(listLeaves([]*node{in}), []*node{out}, newMatcher([]*node{out}, true))
}

// newRootNode returns a variable that has the domain type of n, without its indirection.
func (g *generator) newRootNode(name string, n *node) *node {
	variable := g.newDomainNode(nil, name, n.goType)
	if variable.words = ""; n.kind != kindRecord {
		variable.words, variable.aliases = n.words, n.aliases
	}
	return variable
}
