package outguard

import (
	"cmp"
	"crypto/tls"
	"reflect"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// takeSnapshot returns a copy of c that shares neither Systems nor any TLS with it.
func (c Config) takeSnapshot() *Config {
	systems := make(map[string]Settings, len(c.Systems))
	for name, s := range c.Systems {
		s.TLS = s.TLS.Clone()
		systems[name] = s
	}
	c.Systems, c.Defaults.TLS = systems, c.Defaults.TLS.Clone()
	return &c
}

// reapplyEdits returns the named system's part of latest, with the edits by which
// code turned loaded into c.
func (c *Config) reapplyEdits(loaded, latest *Config, name string) Config {
	merged := Config{Defaults: c.Defaults.reapplyEdits(loaded.Defaults, latest.Defaults), path: latest.path, disabledFlags: latest.disabledFlags}
	editedSettings, isListed := c.Systems[name]
	loadedSettings, wasInFile := loaded.Systems[name]
	latestSettings, isInFile := latest.Systems[name]
	if isListed == wasInFile { // code has neither added nor removed the system
		isListed = isInFile
	}
	if merged.Systems = latest.Systems; isListed {
		merged.Systems = map[string]Settings{name: editedSettings.reapplyEdits(loadedSettings, latestSettings)}
	}
	return merged
}

func (s Settings) reapplyEdits(loaded, latest Settings) Settings {
	latest.TLS = reapplyTLSEdits(s.TLS, loaded.TLS, latest.TLS)
	s.TLS, loaded.TLS = nil, nil
	copyEditedFields(reflect.ValueOf(s), reflect.ValueOf(loaded), reflect.ValueOf(&latest).Elem())
	return latest
}

// copyEditedFields copies to target each field in which edited differs from loaded.
// A non-nil function always differs.
func copyEditedFields(edited, loaded, target reflect.Value) {
	for i := range edited.NumField() {
		if editedField, loadedField := edited.Field(i), loaded.Field(i); editedField.Kind() == reflect.Struct {
			copyEditedFields(editedField, loadedField, target.Field(i))
		} else if !reflect.DeepEqual(editedField.Interface(), loadedField.Interface()) {
			target.Field(i).Set(editedField)
		}
	}
}

// reapplyTLSEdits does the same for RootCAs and Certificates, which a file can set.
func reapplyTLSEdits(edited, loaded, latest *tls.Config) *tls.Config {
	switch {
	case edited == nil && loaded == nil:
		return latest
	case edited == nil:
		return nil
	}
	merged := edited.Clone()
	loaded, latest = cmp.Or(loaded, new(tls.Config)), cmp.Or(latest, new(tls.Config))
	if edited.RootCAs == loaded.RootCAs {
		merged.RootCAs = latest.RootCAs
	}
	if engine.HasSameCertificates(edited, loaded) {
		merged.Certificates = latest.Certificates
	}
	return merged
}
