package guardtest

import (
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

// Option configures [Serve], [Start] or [Drill].
type Option func(*options)

type options struct {
	path             string
	fake             fake.Options
	markPredicates   []func(result any) bool
	skippedScenarios []string
}

// From sets the path to serve: an adapter's directory or an OpenAPI document. The
// default is the outguard.yaml in the test's directory.
func From(path string) Option { return func(o *options) { o.path = path } }

// Seed selects the responses, and the requests that a [Rule] with a Rate matches. With
// the default, 0, a response uses the first example, variant and enum value.
func Seed(seed uint64) Option { return func(o *options) { o.fake.Seed = seed } }

// Clock replaces the clock by which keys and rules expire. [Drill] ignores it.
func Clock(now func() time.Time) Option { return func(o *options) { o.fake.Now = now } }

// Marked tells [Drill] which results of type T report that the work is not complete,
// such as a queued or declined payment. The drill treats every other result with a
// nil error as a success.
func Marked[T any](isMarked func(result T) bool) Option {
	return func(o *options) {
		o.markPredicates = append(o.markPredicates, func(result any) bool {
			r, ok := result.(T)
			return ok && isMarked(r)
		})
	}
}

// SkipScenario makes [Drill] omit one subtest, such as "Pay/createCharge/status_409", whose
// assumption is false for this provider.
func SkipScenario(path string) Option {
	return func(o *options) { o.skippedScenarios = append(o.skippedScenarios, path) }
}

// documentCache maps an absolute path to a function that loads the document once.
var documentCache = struct {
	sync.Mutex
	loaders map[string]func() (*fake.Document, error)
}{loaders: map[string]func() (*fake.Document, error){}}

// loadDocument applies opts and returns the document, which is parsed once per process.
func loadDocument(opts []Option) (*fake.Document, options, error) {
	o := options{path: "."}
	for _, opt := range opts {
		opt(&o)
	}
	absolutePath, err := filepath.Abs(o.path)
	if err != nil {
		return nil, o, err
	}
	documentCache.Lock()
	loader := documentCache.loaders[absolutePath]
	if loader == nil {
		loader = sync.OnceValues(func() (*fake.Document, error) { return fake.Load(o.path, parser.Options{}) })
		documentCache.loaders[absolutePath] = loader
	}
	documentCache.Unlock()
	doc, err := loader()
	if err != nil {
		err = fmt.Errorf("%w\npass the adapter's directory or a document to guardtest.From; the current path is %q", err, o.path)
	}
	return doc, o, err
}
