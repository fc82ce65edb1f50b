package guardtest

//go:generate go run ../cmd/outguard generate

import (
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/drill"
)

// CollectFailures runs a drill until a scenario fails, and returns the failure messages.
func CollectFailures[P any](t *testing.T, build func(*Provider) (P, error), calls Calls[P], opts ...Option) string {
	d, problems := newDrill(t, build, calls, opts)
	d.GracePeriod = 750 * time.Millisecond
	r := failureRecorder{failures: &problems}
	d.Run(r)
	return strings.Join(problems, "\n")
}

type failureRecorder struct {
	path     string
	failures *[]string
}

func (r failureRecorder) RunSubtest(name string, run func(drill.T)) {
	if len(*r.failures) == 0 {
		run(failureRecorder{r.path + "/" + strings.ReplaceAll(name, " ", "_"), r.failures})
	}
}

func (r failureRecorder) ReportFailure(report string) {
	*r.failures = append(*r.failures, r.path+"\n"+report)
}

func (failureRecorder) LogMessage(string) {}
