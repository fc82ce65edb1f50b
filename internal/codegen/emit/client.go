package emit

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/profile"
)

func formatPackageDoc(api *model.API, opts Options) string {
	doc := "Package " + opts.Package + " is the client of " + cmp.Or(strings.Join(strings.Fields(api.Title), " "), "an API")
	if api.Version != "" {
		doc += ", version " + api.Version
	}
	return doc + "."
}

func (s *source) writeClient(api *model.API, opts Options) {
	config, system := s.qualifyImportedName(runtimePath, "Config"), s.qualifyImportedName(runtimePath, "System")
	s.writeLine("\n// If this does not compile, this client is incompatible with the runtime version: run go generate.")
	s.writeLine("const _ = ", s.qualifyWireName("RegenerateTheClientUnlessVersion1"))
	s.writeLine("\n// Client calls the API. Each method's context type restricts it to the verbs that are safe for it.")
	s.writeLine("type Client struct {\n\twire *wire.Client\n}")
	s.writeCredentials(api.Schemes)

	var settings literal
	settings.addString("System", opts.System)
	settings.addString("Server", api.Server)
	settings.addString("Provider", api.Provider)
	if api.VersionHeader != "" {
		settings.addString("VersionHeader", api.VersionHeader)
		settings.addString("Version", api.Version)
	}
	if api.TimeZone != "" {
		settings.addString("TimeZone", api.TimeZone)
		s.imports[timeZoneDataPath] = true
	}
	if profile := s.buildProfileLiteral(api.Idempotency); len(profile) > 0 {
		settings.addComposite("Idempotency", s.qualifyImportedName(runtimePath, "Idempotency"), profile)
	}
	const wrapClient = "\tif err != nil {\n\t\treturn nil, err\n\t}\n\treturn &Client{wire: client}, nil\n}"
	s.writeLine("\n// New builds the client and its system.")
	s.writeLine("func New(cfg ", config, ", creds Credentials) (*Client, error) {")
	s.writeLine("\tclient, err := wire.NewClient(cfg, describeAPI(creds))\n", wrapClient)
	s.writeLine("\n// NewWithCredentialsFunc is like New, but calls getCredentials for each request that needs")
	s.writeLine("// credentials, so that they can differ by tenant and be rotated.")
	s.writeLine("func NewWithCredentialsFunc(cfg ", config, ", getCredentials func(", s.qualifyImportedName("context", "Context"), ") (Credentials, error)) (*Client, error) {")
	s.writeLine("\tclient, err := wire.NewClientWithCredentialsFunc(cfg, describeAPI, getCredentials)\n", wrapClient)
	s.writeLine("\nfunc describeAPI(creds Credentials) wire.API {\n\treturn wire.API{")
	s.writeElements("\t\t", settings)
	if len(api.Schemes) > 0 {
		s.writeLine("\t\tSchemes: []wire.Scheme{")
		for _, scheme := range api.Schemes {
			s.writeLine("\t\t\t", buildSchemeLiteral(scheme).String(), ",")
		}
		s.writeLine("\t\t},")
	}
	s.writeLine("\t}\n}")
	s.writeLine("\n// System returns the system that guards the client's calls.")
	s.writeFunction("func (c *Client) System() *"+system, "return c.wire.System()")
}

func (s *source) writeCredentials(schemes []*model.Scheme) {
	var fields []row
	for _, scheme := range schemes {
		if typ := s.FormatCredential(scheme); typ != "" {
			fields = append(fields, row{joinParagraphs(scheme.Name+" is "+describeScheme(scheme)+".", scheme.Doc), []string{scheme.Name, typ}})
		}
	}
	s.writeLine("\n// Credentials has a field for each security scheme; set those that you use. It is formatted as [redacted].")
	s.writeStruct("Credentials", fields)
	s.writeLine("\n// Format implements fmt.Formatter.")
	s.writeFunction("func (Credentials) Format(f "+s.qualifyImportedName("fmt", "State")+", _ rune)", "wire.Redact(f)")
	s.writeLine("\n// MarshalJSON redacts the credentials in JSON logs.")
	s.writeFunction("func (Credentials) MarshalJSON() ([]byte, error)", "return wire.RedactJSON()")
}

func describeScheme(scheme *model.Scheme) string {
	switch scheme.Kind {
	case model.APIKey:
		return "the API key that is sent as " + scheme.WireName + " in the " + string(scheme.In)
	case model.Basic:
		return "the user name and password"
	case model.Bearer:
		return "the bearer token"
	case model.OAuth2:
		return "the OAuth 2 client, or another token source"
	default:
		return "the complete value of the Authorization header"
	}
}

func buildSchemeLiteral(scheme *model.Scheme) (l literal) {
	l.addString("Name", scheme.Name)
	switch scheme.Kind {
	case model.APIKey:
		l.addString("In", string(scheme.In))
		l.addString("Wire", scheme.WireName)
	case model.Bearer:
		l.addString("Prefix", "Bearer")
	case model.OAuth2:
		l.addString("TokenURL", scheme.TokenURL)
		l.addComposite("Scopes", "[]string", quoteStrings(scheme.Scopes))
	case model.MutualTLS:
		return l
	}
	l.addExpression("Value", "creds."+scheme.Name)
	return l
}

func (s *source) buildProfileLiteral(p profile.Profile) (l literal) {
	l.addString("Header", p.Header)
	l.addString("Member", p.Member)
	l.addComposite("Methods", "[]string", quoteStrings(p.Methods))
	l.addFlag("DeclaredOnly", p.DeclaredOnly)
	l.addInt("MaxLength", p.MaxLength)
	if p.Lifetime != 0 {
		l.addExpression("Lifetime", strconv.FormatInt(p.Lifetime.Milliseconds(), 10)+" * "+s.qualifyImportedName("time", "Millisecond"))
	}
	l.addFlag("Replays", p.Replays)
	l.addComposite("StillRunning", "[]outguard.Signal", buildSignalsLiteral(p.StillRunning))
	l.addComposite("NoRetry", "[]outguard.Signal", buildSignalsLiteral(p.NoRetry))
	l.addComposite("Duplicate", "[]outguard.Signal", buildSignalsLiteral(p.Duplicate))
	l.addComposite("Conclusive", "[]outguard.Signal", buildSignalsLiteral(p.Conclusive))
	l.addComposite("Throttled", "[]outguard.Signal", buildSignalsLiteral(p.Throttled))
	l.addComposite("Retry", "[]outguard.Signal", buildSignalsLiteral(p.Retry))
	l.addComposite("ErrorCode", "[]outguard.Location", buildLocationsLiteral(p.ErrorCode))
	l.addComposite("RequestID", "[]outguard.Location", buildLocationsLiteral(p.RequestID))
	return l
}

func buildLocationsLiteral(list []profile.Location) (all literal) {
	for _, location := range list {
		var l literal
		l.addString("Header", location.Header)
		l.addString("Member", location.Member)
		all = append(all, l.String())
	}
	return all
}

func buildSignalsLiteral(list []profile.Signal) (all literal) {
	for _, signal := range list {
		var l literal
		l.addInt("Status", signal.Status)
		l.addString("Header", signal.Header)
		l.addString("Member", signal.Member)
		l.addString("Value", signal.Value)
		l.addFlag("Not", signal.Not)
		l.addString("Has", signal.Has)
		all = append(all, l.String())
	}
	return all
}
