// Package emit generates the Go client of a model. The output contains only types
// and tables; all behaviour is in package wire.
//
// The output is written already in gofmt format, which is much faster than
// formatting it afterwards.
package emit

import (
	"fmt"
	"go/token"

	"github.com/outguard-dev/outguard/internal/openapi/model"
)

// Options holds the names used in the generated code.
type Options struct {
	Package string // the Go package name
	System  string // the system name in the configuration
}

// File is one generated Go file.
type File struct {
	Name    string
	Content []byte
}

// GenerateClient returns the files of api's client. The output is deterministic.
func GenerateClient(api *model.API, opts Options) ([]File, error) {
	if !token.IsIdentifier(opts.Package) || opts.Package == "_" {
		return nil, fmt.Errorf("%q is not a valid Go package name", opts.Package)
	}
	var client, operations, types source
	client.writeClient(api, opts)
	operations.writeOperations(api)
	for _, t := range api.Types {
		types.declareType(t)
	}
	return append([]File{
		{"client.go", client.renderFile(opts.Package, formatPackageDoc(api, opts))},
		{"operations.go", operations.renderFile(opts.Package, "")},
		{"types.go", types.renderFile(opts.Package, "")},
	}, generateEventFiles(api, opts)...), nil
}
