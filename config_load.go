package outguard

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/yamlfile"
)

// LoadConfig reads a policies.yaml. A value may name an environment variable, as
// ${VAR} or ${VAR:-default}. The error lists every unknown key, unset variable
// and invalid value with its line, and never contains a variable's value.
func LoadConfig(path string) (Config, error) {
	cfg, err := readConfig(path)
	if err == nil {
		cfg.source = newConfigFile(cfg)
	}
	return cfg, err
}

func readConfig(path string) (Config, error) {
	var doc struct {
		Defaults fileSettings            `yaml:"defaults"`
		Systems  map[string]fileSettings `yaml:"systems"`
	}
	file := yamlfile.LoadFile(path, &doc, yamlfile.Options{LookupEnv: os.LookupEnv, RejectZero: true})
	for _, key := range []string{"base_url", "provider", "idempotency", "reads", "writes", "tls.cert", "tls.key"} {
		if file.HasPath("defaults." + key) {
			file.ReportProblem("defaults."+key, "is specific to one provider; move it under that system's name in systems")
		}
	}
	directory := filepath.Dir(path)
	cfg := Config{
		Defaults:      doc.Defaults.buildSettings(file, "defaults", directory),
		Systems:       map[string]Settings{},
		path:          path,
		disabledFlags: map[string]disabledFlags{},
	}
	for name, entry := range doc.Systems {
		section := "systems." + name
		s := entry.buildSettings(file, section, directory)
		if s.TLS != nil && s.TLS.RootCAs == nil && cfg.Defaults.TLS != nil {
			s.TLS.RootCAs = cfg.Defaults.TLS.RootCAs
		}
		if s.RateLimit.Burst > 0 && s.RateLimit.PerSecond == 0 && cfg.Defaults.RateLimit.PerSecond == 0 {
			file.ReportProblem(section+".rate_limit.per_second", "is missing, so burst has no effect; add it, or remove burst")
		}
		cfg.Systems[name] = s
		cfg.disabledFlags[name] = disabledFlags{
			replays:      file.HasPath(section+".idempotency.replays") && !s.Idempotency.Replays,
			declaredOnly: file.HasPath(section+".idempotency.declared_only") && !s.Idempotency.DeclaredOnly,
		}
	}
	if err := file.GetError(); err != nil {
		return Config{}, err
	}
	return cfg, nil
}

// disabledFlags are the profile's flags that a file sets to false. In
// [Idempotency], false is the zero value, so the flag would be inherited.
type disabledFlags struct{ replays, declaredOnly bool }

// fileSettings is the YAML representation of [Settings].
type fileSettings struct {
	Settings Settings `yaml:",inline"`
	TLS      tlsFiles `yaml:"tls"`
	Proxy    *string  `yaml:"proxy"` // may be empty, as ${PROXY:-} often is
	Limits   struct {
		Reply     byteSize `yaml:"reply"`
		ErrorBody byteSize `yaml:"error_body"`
	} `yaml:"limits"`
}

func (e fileSettings) buildSettings(file *yamlfile.File, section, directory string) Settings {
	report := func(key, problem string) { file.ReportProblem(section+"."+key, problem) }
	s := e.Settings
	s.TLS = e.TLS.loadConfig(directory, report)
	s.Proxy = *cmp.Or(e.Proxy, new(""))
	s.Limits = LimitSettings{Reply: int64(e.Limits.Reply), ErrorBody: int64(e.Limits.ErrorBody)}
	s.validateValues(report)
	return s
}

// byteSize is a number of bytes, which may have a unit.
type byteSize int64

var (
	byteSizePattern = regexp.MustCompile(`^(\d+) *([a-z]*)$`)
	byteUnits       = map[string]int64{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
)

func (b *byteSize) UnmarshalText(text []byte) error {
	match := byteSizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text))))
	if match == nil || byteUnits[match[2]] == 0 {
		return errors.New("must be a whole number of bytes; write it as 65536, 64KiB, 16MiB or 1GiB")
	}
	const maxSize = 1 << 50
	count, err := strconv.ParseInt(match[1], 10, 64)
	if err != nil || count > maxSize/byteUnits[match[2]] {
		return errors.New("is too large; give it a size that fits in memory")
	}
	*b = byteSize(count * byteUnits[match[2]])
	return nil
}
