package analysis

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/outguard-dev/outguard/analysis/internal/flow"
)

var (
	telemetryPackagePattern = regexp.MustCompile(`(^|/)(s?log|logr|logrus|logging|logger|zap|zerolog|klog|glog|expvar|metrics?|prometheus|statsd|otel|sentry-go)(/|$)`)
	telemetryNamePattern    = regexp.MustCompile(`^(?i:log|logf|span|stats)$|(?i:logger|metric|counter|histogram|gauge|tracer|telemetry)`)
)

// isTelemetry reports whether call only writes a log record, a metric or a span.
func isTelemetry(call *flow.Call) bool {
	if call.Obj == nil {
		load, _ := call.Instr.Common().Value.(*ssa.UnOp)
		if load == nil {
			return false
		}
		field, ok := load.X.(*ssa.FieldAddr)
		return ok && flow.GetField(field) != nil && telemetryNamePattern.MatchString(flow.GetField(field).Name())
	}
	name := call.Obj.Name()
	switch recv := call.Obj.Signature().Recv(); {
	case strings.HasPrefix(name, "Fatal") || strings.HasPrefix(name, "Panic"):
		return false
	case call.GetPackagePath() == "fmt" && strings.HasPrefix(name, "Fprint"):
		boxed, ok := call.Args[0].(*ssa.MakeInterface)
		return ok && flow.GetGlobal(boxed.X) != nil && flow.GetGlobal(boxed.X).Pkg().Path() == "os"
	case call.GetPackagePath() == "fmt":
		return strings.HasPrefix(name, "Print")
	case recv != nil && flow.GetTypeName(recv.Type()) != nil && telemetryNamePattern.MatchString(flow.GetTypeName(recv.Type()).Name()):
		return true
	}
	return telemetryPackagePattern.MatchString(call.GetPackagePath())
}

// isUsedOnlyByTelemetry reports whether v has no use except as an argument of a telemetry call.
func (c *check) isUsedOnlyByTelemetry(v ssa.Value) bool {
	seen := map[ssa.Value]bool{}
	var hasOtherUse func(v ssa.Value) bool
	hasOtherUse = func(v ssa.Value) bool {
		if seen[v] {
			return false
		}
		seen[v] = true
		return slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool {
			switch use := use.(type) {
			case *ssa.MakeInterface, *ssa.ChangeType, *ssa.Convert, *ssa.Phi, *ssa.Slice, *ssa.UnOp:
				return hasOtherUse(use.(ssa.Value))
			case *ssa.IndexAddr:
				return !isVariadicElement(use)
			case *ssa.MapUpdate:
				return use.Map != v
			case *ssa.Store:
				return !isVariadicElement(use.Addr) || hasOtherUse(use.Addr.(*ssa.IndexAddr).X)
			case *ssa.Call:
				return !isTelemetry(c.FindProducer(use))
			}
			return true
		})
	}
	return !hasOtherUse(v)
}

// isVariadicElement reports whether addr is in the array that a call builds for a variadic parameter.
func isVariadicElement(addr ssa.Value) bool {
	element, ok := addr.(*ssa.IndexAddr)
	if !ok {
		return false
	}
	array, ok := element.X.(*ssa.Alloc)
	return ok && array.Comment == "varargs"
}
