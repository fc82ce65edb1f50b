package outguard

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"weak"

	"github.com/outguard-dev/outguard/internal/runtime/engine"
)

// configFile is a policies.yaml and the systems that were built from it. Every copy
// of a loaded [Config] shares one.
type configFile struct {
	path   string  // absolute, so that it survives a change of working directory
	loaded *Config // as LoadConfig returned it; a difference from it was made in code

	mu      sync.Mutex
	latest  *Config // the file at the last successful reload
	systems []weak.Pointer[System]
}

func newConfigFile(cfg Config) *configFile {
	path, err := filepath.Abs(cfg.path)
	if err != nil {
		path = cfg.path
	}
	loaded := cfg.takeSnapshot()
	return &configFile{path: path, loaded: loaded, latest: loaded}
}

// Reload rereads the file that c was loaded from, and applies its settings to every
// system that was built from c or a copy of it, or is built later. Either all of
// them change, or Reload returns why none did. It is safe to call at any time, such
// as from a signal handler or a file watcher.
//
// Calls in flight keep their settings and their URL. Breakers keep their samples,
// and values that code has set in c are kept. The fields of c do not change.
func (c Config) Reload() error {
	file := c.source
	if file == nil {
		return errors.New("outguard: only a Config from LoadConfig can be reloaded")
	}
	file.mu.Lock()
	defer file.mu.Unlock()
	reread, err := readConfig(file.path)
	if err != nil {
		return err
	}
	var systems []*engine.System
	for _, pointer := range file.systems {
		if s := pointer.Value(); s != nil {
			systems = append(systems, s.getEngine())
		}
	}
	previous := file.latest
	file.latest = &reread
	if err = engine.ReloadSystems(systems); err != nil {
		file.latest = previous
	}
	return err
}

// addSystem builds a system from cfg, and registers it for each later reload.
func (f *configFile) addSystem(name string, cfg Config) (*System, error) {
	edited := cfg.takeSnapshot()
	f.mu.Lock()
	defer f.mu.Unlock()
	s, err := createSystem(name, cfg.Telemetry, engine.Source{
		File:  f.path,
		Mutex: &f.mu,
		Resolve: func() (engine.Settings, error) {
			return edited.reapplyEdits(f.loaded, f.latest, name).buildEngineSettings(name)
		},
	})
	if err != nil {
		return nil, err
	}
	f.systems = slices.DeleteFunc(f.systems, func(pointer weak.Pointer[System]) bool { return pointer.Value() == nil })
	f.systems = append(f.systems, weak.Make(s))
	return s, nil
}
