package implement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// pair is a domain value and the client value with the same meaning.
type pair struct{ domain, client *node }

// matcher finds the client values that have the same name as a domain value.
type matcher struct {
	nodes     []*node
	byName    map[string][]*node
	isRequest bool
}

func newMatcher(roots []*node, isRequest bool) *matcher {
	m := &matcher{nodes: listNodes(roots), byName: map[string][]*node{}, isRequest: isRequest}
	for _, n := range m.nodes {
		for _, name := range n.listNames() {
			if name = m.normalizeURLName(name); name != "" && !slices.Contains(m.byName[name], n) {
				m.byName[name] = append(m.byName[name], n)
			}
		}
	}
	return m
}

// normalizeURLName maps a request's "redirect url", to which the payer is sent back, to "return url".
func (m *matcher) normalizeURLName(name string) string {
	if m.isRequest && name == "redirect url" {
		return "return url"
	}
	return name
}

// findMatches returns the client values for leaf. Several mean that the name is ambiguous,
// unless they are in different variants of a response's union.
func (m *matcher) findMatches(leaf *node) []*node {
	names := leaf.listNames()
	slices.SortStableFunc(names, func(a, b string) int { return len(b) - len(a) }) // the most specific first
	if leaf.parent != nil && leaf.parent.parent == nil && !m.isRequest {
		own, subject := canonicalizeName(leaf.words), leaf.parent.getSubject()
		if own == "id" { // a capture has its own id, and that of its payment
			names = slices.Insert(names, 0, joinWords(subject, "id"))
		}
		names = append(names, strings.TrimPrefix(own, subject+" "))
	}
	for _, name := range names {
		if matches := selectClosest(leaf, m.byName[m.normalizeURLName(name)]); len(matches) > 0 {
			return matches
		}
		// A reference is often named after its resource: "customer" holds a customer's id.
		if resource, ok := strings.CutSuffix(name, " id"); ok {
			if matches := filterNodes(m.byName[resource], func(n *node) bool { return n.kind == kindString }); len(matches) > 0 {
				return selectClosest(leaf, matches)
			}
		}
	}
	if name := m.normalizeURLName(canonicalizeName(leaf.words)); name == "return url" || name == "redirect url" {
		return m.findNestedURL(leaf, name)
	}
	return nil
}

var redirectPattern = regexp.MustCompile(`^redirect( to url)?$`)

// findNestedURL returns the properties for a return URL or a redirect URL, which mean the same at any depth.
func (m *matcher) findNestedURL(leaf *node, name string) []*node {
	isInRedirect := func(n *node) bool { return n.parent != nil && redirectPattern.MatchString(n.parent.words) }
	matches := filterNodes(m.nodes, func(n *node) bool {
		return n.kind == kindString && n.getDepth() <= 3 && (m.normalizeURLName(canonicalizeName(n.words)) == name || !m.isRequest && name == "redirect url" && n.words == "url" && isInRedirect(n))
	})
	return selectClosest(leaf, preferNodes(matches, isInRedirect))
}

// selectClosest returns the matches that resemble leaf most in shape, spelling and depth.
func selectClosest(leaf *node, matches []*node) []*node {
	isComposite := func(n *node) bool { return n.kind == kindRecord || n.kind == kindUnion }
	matches = filterNodes(matches, func(n *node) bool { return n.parent != nil || !isComposite(n) })
	matches = preferNodes(matches, func(n *node) bool { return isComposite(n) == isComposite(leaf) })
	matches = preferNodes(matches, func(n *node) bool { return n.getOwnWords() == leaf.getOwnWords() })
	matches = preferNodes(matches, func(n *node) bool { return !n.isVariant || n.kind == leaf.kind })
	return filterNodes(matches, func(n *node) bool { return max(n.getDepth(), 1) == max(matches[0].getDepth(), 1) }) // they are in breadth-first order
}

// preferNodes returns the nodes that match, or all nodes if none does.
func preferNodes(nodes []*node, match func(*node) bool) []*node {
	if preferred := filterNodes(nodes, match); len(preferred) > 0 {
		return preferred
	}
	return nodes
}

// areAlternatives reports whether nodes are the same property of different variants of one union.
func areAlternatives(nodes []*node) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool {
		return n.parent == nil || !n.parent.isVariant || n.parent.parent != nodes[0].parent.parent || n.words != nodes[0].words
	})
}

// rankCandidates returns the nodes with the highest positive scores, three at most.
func rankCandidates(nodes []*node, getScore func(*node) int) []*node {
	scores := map[*node]int{}
	for _, n := range nodes {
		scores[n] = getScore(n)
	}
	nodes = filterNodes(nodes, func(n *node) bool { return scores[n] > 0 })
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(scores[b], scores[a]) })
	return filterNodes(nodes[:min(len(nodes), 3)], func(n *node) bool { return 2*scores[n] > scores[nodes[0]] })
}

// formatCandidates returns the end of a marker's comment.
func formatCandidates(nodes []*node) string {
	var names []string
	for _, n := range nodes {
		names = append(names, n.formatSelector())
	}
	return formatCandidateNames(names)
}

func formatCandidateNames(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; candidates: " + strings.Join(names, ", ")
}
