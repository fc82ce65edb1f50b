package drill

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

const (
	uuidKey  = "0f8fad5b-d9cb-469f-a165-70867728950e"
	shortKey = "key-1"
)

var (
	keyNamePattern    = regexp.MustCompile(`^key$|idempoten`)
	amountNamePattern = regexp.MustCompile(`^((amount|total|sum|price)(in)?)?(minor|minorunits|cents|amount)$|^(total|sum|price)$`)
	parentIDPattern   = regexp.MustCompile(`^(payment|charge|customer|account|transaction)id$`)
)

func (in input) isKey() bool { return keyNamePattern.MatchString(in.name) }

func (in input) isAmount() bool {
	return amountNamePattern.MatchString(in.name) || in.name == "value" && slices.Contains([]string{"amount", "money"}, in.parentName)
}

// isIdentifier reports whether the input may identify the command.
func (in input) isIdentifier() bool {
	return in.isKey() || in.isArgument && !in.isNumber && !in.isNamedType || fake.IdentifierPattern.MatchString(in.name)
}

// command is a variant of the test's command whose inputs the drill can change.
type command struct {
	// id is the port's type, the call's name and the arguments. It is empty if the test's call builds them.
	id     string
	inputs []input
	call   *callRecord // with no fault and no override
	// bindOverrides returns a call of the method in which each input in overrides has the given text.
	bindOverrides func(overrides map[string]string) callFunc
}

// findKey returns the input that is named as an idempotency key.
func (c *command) findKey() (key input, found bool) {
	for _, in := range c.inputs {
		isOutermostKey := in.isKey() && strings.Count(in.path, ".") <= 1
		if strings.Contains(in.name, "idempoten") || isOutermostKey && !found {
			key, found = in, true
		}
	}
	return key, found
}

// buildCommand returns a command for which the adapter sends the same writes as for the test's, or nil.
func (m *method) buildCommand() *command {
	requestValues, resultValues := collectRequestValues(m.baseline.sent), map[reflect.Type]reflect.Value{}
	collectResultValues(resultValues, reflect.ValueOf(m.baseline.result), 5)
	now := time.Now()
	for _, s := range listStrategies(requestValues, now) {
		if !m.hasPortMethod {
			break
		}
		c := &command{}
		c.bindOverrides = func(overrides map[string]string) callFunc {
			return func(ctx context.Context, adapter Adapter) (any, error) {
				b := commandBuilder{strategy: s, requestValues: requestValues, resultValues: resultValues, overrides: overrides, now: now}
				portMethod := findPortMethod(adapter, m.getMethodName())
				args := b.buildArguments(ctx, portMethod.Type())
				if c.call == nil {
					c.inputs, c.id = b.inputs, fmt.Sprintf("%T %s", adapter.Port, m.name)
					for _, arg := range args[1:] {
						c.id += fmt.Sprintf(" %+q", flattenResult(arg.Interface()))
					}
				}
				return splitResults(portMethod.Call(args))
			}
		}
		if m.validateCommand(c) {
			return c
		}
	}
	override := new(keyOverride)
	c := &command{inputs: []input{{path: "guardtest.GetKey", name: "key", text: shortKey}}}
	c.bindOverrides = func(overrides map[string]string) callFunc {
		return func(ctx context.Context, adapter Adapter) (any, error) {
			if key, found := overrides[c.inputs[0].path]; found {
				return adapter.Call(context.WithValue(ctx, keyOverrideKey{}, &keyOverride{key: key}), m.name)
			}
			return adapter.Call(context.WithValue(ctx, keyOverrideKey{}, override), m.name)
		}
	}
	if m.validateCommand(c) && override.isUsed.Load() {
		return c
	}
	return nil
}

func listStrategies(requestValues map[string]any, now time.Time) (strategies []strategy) {
	for _, key := range []string{shortKey, uuidKey} {
		strategies = append(strategies,
			strategy{key: key, leavesZero: true}, strategy{key: key}, strategy{key: key, prefersResult: true}, strategy{key: key, isUpperCase: true})
	}
	const maxGuesses = 8
	guesses := []string{uuidKey, "USD"}
	for _, name := range slices.Sorted(maps.Keys(requestValues)) {
		if text, isText := requestValues[name].(string); isText && len(guesses) < maxGuesses && findDate(text, now) == "" {
			guesses = append(guesses, text)
		}
	}
	for _, guess := range guesses {
		strategies = append(strategies, strategy{key: uuidKey, guess: guess})
	}
	return strategies
}

// validateCommand calls c with no fault, and reports whether it adds the same writes to the ledger as the test's command.
func (m *method) validateCommand(c *command) bool {
	f, err := m.newFixture(nil)
	if err != nil {
		return false
	}
	defer f.closeProvider()
	c.call = f.runCall(context.Background(), c.bindOverrides(nil))
	return f.isComplete(c.call) && f.checkInvariants(c.call)
}

// isComplete reports whether call succeeded, with writes to the same operations as the test's call.
func (f *fixture) isComplete(call *callRecord) bool {
	return f.isUnmarkedSuccess(call) && slices.EqualFunc(call.writes, f.baseline.writes, func(a, b fake.Write) bool { return a.Operation == b.Operation })
}

func (f *fixture) isUnmarkedSuccess(call *callRecord) bool {
	return !call.timedOut && call.err == nil && call.fallbackCause == nil && !f.isResultMarked(call)
}

// findPortMethod returns the port's method if it takes a context first and returns an error last, and the zero Value otherwise.
func findPortMethod(adapter Adapter, name string) reflect.Value {
	if adapter.Port == nil {
		return reflect.Value{}
	}
	found := reflect.ValueOf(adapter.Port).MethodByName(name)
	if !found.IsValid() {
		return found
	}
	if t := found.Type(); t.NumIn() == 0 || t.In(0) != reflect.TypeFor[context.Context]() || t.NumOut() == 0 || t.Out(t.NumOut()-1) != reflect.TypeFor[error]() {
		return reflect.Value{}
	}
	return found
}

func splitResults(results []reflect.Value) (result any, err error) {
	err, _ = reflect.TypeAssert[error](results[len(results)-1])
	if len(results) > 1 {
		result = results[0].Interface()
	}
	return result, err
}

type keyOverrideKey struct{}

type keyOverride struct {
	key    string
	isUsed atomic.Bool
}

// GetKey implements guardtest.GetKey.
func GetKey(ctx context.Context) string {
	override, found := ctx.Value(keyOverrideKey{}).(*keyOverride)
	if !found {
		return shortKey
	}
	if override.isUsed.Store(true); override.key == "" {
		return shortKey
	}
	return override.key
}
