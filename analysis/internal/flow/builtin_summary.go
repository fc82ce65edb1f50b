package flow

import (
	"go/constant"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// getBuiltinSummary returns the hard-coded summary of a function whose body is not analysed.
func (p *Program) getBuiltinSummary(c Callee) *Summary {
	s := new(Summary)
	pkg := c.GetPackagePath()
	switch {
	case pkg == "":
	case pkg == RuntimePath && verbsByName[c.Obj.Name()] != 0:
		verb := verbsByName[c.Obj.Name()]
		s.Verbs, s.Callbacks = verb, []Callback{{2, verb}}
		switch verb {
		case Keyed:
			s.Callbacks, s.Keys = []Callback{{3, verb}}, []Origin{newParamOrigin(2)}
		case Once:
			s.Verbs |= SameWrite
		}
	case c.Name == RuntimePath+".WaitUntil":
		s.Verbs, s.Callbacks = Read, []Callback{{2, Read}}
	case c.Name == RuntimePath+".Fallback":
		s.Callbacks = []Callback{{0, Fallback}}
	case pkg == RuntimePath && (c.Obj.Name() == freshMarker || c.Obj.Name() == resumedMarker):
		s.ContextMarkers = []string{c.Obj.Name()}
	case c.Name == FaultPath+".OutcomeOf" || c.Name == FaultPath+".KindOf":
		s.ClassifiesError = true
	case c.Name == RuntimePath+".NewSystem":
		s.SystemNames = []Origin{newParamOrigin(0)}
	case c.Name == "strings.ToUpper" || c.Name == "strings.ToLower" || c.Name == "strings.TrimSpace":
		s.ConvertedParams = []int{0}
	case p.IsGeneratedPackage(c.Obj.Pkg()) && HasParam(c.Obj.Signature(), IsContext):
		params := c.Obj.Signature().Params()
		switch s.Requests = GetContextVerb(params.At(0).Type()); s.Requests {
		case 0: // a pagination iterator
			s.Verbs = Read
		case Once:
			s.Requests |= SameWrite
		case Keyed:
			for i := 1; i < params.Len(); i++ {
				s.Request.mergeOrigin(newParamOrigin(i + 1))
			}
		}
	}
	return s
}

// indirectRetryPackages are the retry libraries that call their loop through an
// interface. Other retry libraries are detected by analysing their code.
var indirectRetryPackages = []string{"github.com/failsafe-go/failsafe-go"}

// findRetriedArgs returns the function arguments that c calls again after they fail.
func (p *Program) findRetriedArgs(c *Call) []ssa.Value {
	var repeated []ssa.Value
	for i, arg := range c.Args {
		if slices.Contains(p.GetSummary(c.Callee).RetriedParams, i) || slices.Contains(indirectRetryPackages, c.GetPackagePath()) && isFunc(arg.Type()) {
			repeated = append(repeated, arg)
		}
	}
	return repeated
}

// TraceRequest traces the keyed write request that c sends, within the function scope.
func (p *Program) TraceRequest(c *Call, scope *ssa.Function) Trace {
	request := p.GetSummary(c.Callee).Request
	if c.Name == "net/http.NewRequestWithContext" {
		if method, ok := c.Args[1].(*ssa.Const); ok && !slices.Contains([]string{"", "GET", "HEAD"}, constant.StringVal(method.Value)) {
			request = newParamOrigin(2, 3)
		}
	}
	return p.TraceOrigin(c, request, scope)
}

// isNondeterministic reports whether c is a standard-library function that returns a new value on each call.
func isNondeterministic(c Callee) bool {
	switch c.GetPackagePath() {
	case "crypto/rand", "math/rand", "math/rand/v2":
		return true
	case "uuid":
		return strings.HasPrefix(c.Obj.Name(), "New")
	case "time":
		return c.Name == "time.Now" || c.Name == "time.Since" || c.Name == "time.Until"
	case "os":
		return c.Name == "os.Getpid"
	case "sync/atomic":
		return strings.HasPrefix(c.Obj.Name(), "Add")
	}
	return false
}

// isPure reports whether the result of c depends only on its arguments.
func (p *Program) isPure(c Callee) bool {
	firstSegment, _, _ := strings.Cut(c.GetPackagePath(), "/")
	if c.hasNamePrefix("Read", "Next", "Token") || c.Obj != nil && c.Obj.Name() == "Decode" && c.Obj.Signature().Recv() != nil {
		return false // c consumes the next part of a stream
	}
	return c.Obj != nil && (isOutguardPackage(c.Obj.Pkg()) || p.IsGeneratedPackage(c.Obj.Pkg()) || c.GetPackagePath() == "net/url" ||
		slices.Contains([]string{
			"bytes", "cmp", "crypto", "encoding", "errors", "fmt", "hash", "maps", "math",
			"path", "regexp", "slices", "strconv", "strings", "time", "unicode", "uuid",
		}, firstSegment))
}
