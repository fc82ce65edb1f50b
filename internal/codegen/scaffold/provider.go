package scaffold

import (
	"fmt"

	"github.com/outguard-dev/outguard/internal/codegen/project"
	"github.com/outguard-dev/outguard/internal/profile"
)

// buildClient generates the client. Unless the user named a profile, it selects the one for the document's server.
func (p *Plan) buildClient(client *project.Client) (*project.Output, error) {
	out, err := client.BuildOutput()
	if err != nil || client.Options.Provider != "" {
		return out, err
	}
	if client.Options.Provider = profile.DetectProvider(out.API.Server); client.Options.Provider == "" {
		return out, nil
	}
	p.Notes = append(p.Notes, fmt.Sprintf("The document's server is that of the built-in profile %s, so outguard.yaml has `provider: %[1]s`.", client.Options.Provider))
	return client.BuildOutput()
}
