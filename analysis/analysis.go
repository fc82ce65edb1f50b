// Package analysis provides the rules of `outguard vet` for any driver of
// [golang.org/x/tools/go/analysis]. docs/rules.md describes them.
package analysis

import (
	"slices"

	"golang.org/x/tools/go/analysis"
)

// Code returns the analyzers whose findings depend only on Go source.
func Code() []*analysis.Analyzer { return append(slices.Clone(codeAnalyzers), portsAnalyzer) }

// All returns the analyzers of [Code], plus the one that reads OpenAPI documents and
// runs git. A driver must not cache the results of that analyzer.
func All() []*analysis.Analyzer { return append(Code(), adapterFilesAnalyzer) }

var codeAnalyzers = []*analysis.Analyzer{
	unguardedAnalyzer, placementAnalyzer, addedFileAnalyzer, castsAnalyzer, enumSwitchAnalyzer, namedSystemAnalyzer, surfaceAnalyzer,
	enumIfAnalyzer, enumMapAnalyzer, unmappedAnalyzer, retryAnalyzer, failoverAnalyzer, lostErrorAnalyzer, writeErrorAnalyzer,
	keyAnalyzer, nestedAnalyzer, edgeAnalyzer, exemptionAnalyzer,
}
