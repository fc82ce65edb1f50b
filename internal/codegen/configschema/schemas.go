// Package configschema embeds the JSON Schemas of the settings files, which editors
// use for completion and validation.
package configschema

import _ "embed" // for the schemas

// Policies is the schema of policies.yaml.
//
//go:embed policies.schema.json
var Policies string

// Outguard is the schema of outguard.yaml.
//
//go:embed outguard.schema.json
var Outguard string
