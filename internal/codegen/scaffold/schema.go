package scaffold

import (
	"errors"

	"github.com/outguard-dev/outguard/internal/codegen/configschema"
)

// Schemas maps the name of a settings file, without ".yaml", to its JSON Schema.
var Schemas = map[string]string{"policies": configschema.Policies, "outguard": configschema.Outguard}

// getSchemaPath returns the path of a module's copy of a schema, which editors read offline.
func getSchemaPath(name string) string { return ".outguard/" + name + ".schema.json" }

// formatModeline returns the first line of a settings file, which tells an editor the
// path of its schema. toRoot is the relative path from the file to the module root.
func formatModeline(name, toRoot string) string {
	return "# yaml-language-server: $schema=" + toRoot + getSchemaPath(name) + "\n"
}

func (p *Plan) addSchemas() error {
	var errs []error
	for name, schema := range Schemas {
		errs = append(errs, p.editFile(getSchemaPath(name), func(string) (string, error) { return schema, nil }))
	}
	return errors.Join(errs...)
}
