// Package golangci registers the rules of `outguard vet` as the golangci-lint
// module plugin "outguard". Only a custom build of golangci-lint imports it.
package golangci

import (
	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	rules "github.com/outguard-dev/outguard/analysis"
	"github.com/outguard-dev/outguard/internal/vet/files"
)

func init() {
	register.Plugin("outguard", func(any) (register.LinterPlugin, error) { return plugin{}, nil })
}

type plugin struct{}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }

func (plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	// golangci-lint's cache key covers only Go source and analyzer names, so one
	// analyzer's name includes a digest of the findings on documents and git state.
	cacheKey := &analysis.Analyzer{
		Name: "outguardfiles" + files.ComputeDigest(),
		Doc:  "invalidate cached findings when an adapter's files change",
		Run:  func(*analysis.Pass) (any, error) { return nil, nil },
	}
	return append(rules.All(), cacheKey), nil
}
