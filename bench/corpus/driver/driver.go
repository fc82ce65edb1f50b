// Package driver calls the methods of any generated client by reflection. It is the
// only code that the corpus links with a client. It reads calls from standard input
// and writes results to standard output, each as one JSON value.
package driver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/netip"
	"os"
	"reflect"
	"strings"

	"golang.org/x/oauth2"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/wire"
)

// Secret is the value of every credential.
const Secret = "corpus-secret"

// Call describes one method call.
type Call struct {
	BaseURL string
	Method  string
	Key     string // the idempotency key, if the method is keyed
	Path    []json.RawMessage
	Params  map[string]json.RawMessage // by Go field; nil if the method takes none
	Body    json.RawMessage            `json:",omitempty"`
}

// Result is what a method returned.
type Result struct {
	Err       string
	Status    int             // the status of an error response
	ErrorBody string          // the first 500 characters of its body
	Value     json.RawMessage `json:",omitempty"` // the return value, or an error response's typed body
}

// ServeCalls executes calls until standard input ends.
func ServeCalls[Credentials any, Client outguard.Target](newClient func(outguard.Config, Credentials) (Client, error)) {
	var creds Credentials
	for _, field := range reflect.ValueOf(&creds).Elem().Fields() {
		switch field := field.Addr().Interface().(type) {
		case *string:
			*field = Secret
		case *wire.Basic:
			*field = wire.Basic{Username: "user", Password: Secret}
		case *wire.OAuth2:
			field.Source = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: Secret})
		}
	}
	clients := map[string]outguard.Target{}
	decoder, encoder := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for decoder.More() {
		var c Call
		err := decoder.Decode(&c)
		if err == nil && clients[c.BaseURL] == nil {
			clients[c.BaseURL], err = newClient(NewConfig(c.BaseURL), creds)
		}
		if err == nil {
			err = encoder.Encode(c.InvokeMethod(clients[c.BaseURL]))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// NewConfig returns settings that disable retries and the breaker, and dial only loopback addresses.
func NewConfig(baseURL string) outguard.Config {
	return outguard.Config{Defaults: outguard.Settings{
		BaseURL: baseURL,
		Retry:   outguard.RetrySettings{Attempts: 1},
		Breaker: outguard.BreakerSettings{Window: 10_000, MinCalls: 10_000, FailureRate: 1},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if addrPort, err := netip.ParseAddrPort(address); err != nil || !addrPort.Addr().IsLoopback() {
				return nil, errors.New(address + " is not a loopback address")
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}
}

// InvokeMethod calls the method of client under the verb that its class requires.
func (c Call) InvokeMethod(client outguard.Target) (result Result) {
	defer func() {
		if p := recover(); p != nil {
			result = Result{Err: fmt.Sprint("panic: ", p)}
		}
	}()
	method := reflect.ValueOf(client).MethodByName(c.Method)
	args, err := c.decodeArguments(method.Type())
	if err != nil {
		return Result{Err: "an argument does not match its Go type: " + err.Error()}
	}
	callMethod := func(ctx context.Context) (json.RawMessage, error) {
		args[0] = reflect.ValueOf(ctx)
		results := method.Call(args)
		if err, _ := reflect.TypeAssert[error](results[len(results)-1]); err != nil || len(results) == 1 {
			return nil, err
		}
		return encodeResult(results[0])
	}
	switch ctx := context.Background(); method.Type().In(0) {
	case reflect.TypeFor[outguard.ReadContext]():
		result.Value, err = outguard.Read(ctx, client, func(ctx outguard.ReadContext) (json.RawMessage, error) { return callMethod(ctx) })
	case reflect.TypeFor[outguard.KeyedContext]():
		result.Value, err = outguard.Keyed(ctx, client, c.Key, func(ctx outguard.KeyedContext) (json.RawMessage, error) { return callMethod(ctx) })
	default:
		result.Value, err = outguard.Once(ctx, client, func(ctx outguard.OnceContext) (json.RawMessage, error) { return callMethod(ctx) })
	}
	if status, ok := errors.AsType[*outguard.StatusError](err); ok {
		result.Status, result.ErrorBody = status.Status, fmt.Sprintf("%.500s", status.Raw)
		if status.Body != nil {
			result.Value, _ = json.Marshal(status.Body) // on failure Value is empty, which the corpus reports
		}
	}
	if err != nil {
		result.Err = err.Error()
	}
	return result
}

// decodeArguments returns the arguments of method. The first one, the context, is left unset.
func (c Call) decodeArguments(method reflect.Type) ([]reflect.Value, error) {
	args := make([]reflect.Value, method.NumIn())
	for i := range args {
		args[i] = reflect.New(method.In(i)).Elem()
	}
	var errs []error
	for i, data := range c.Path {
		errs = append(errs, decodeArgument(data, args[1+i]))
	}
	for name, data := range c.Params {
		errs = append(errs, decodeArgument(data, args[1+len(c.Path)].FieldByName(name)))
	}
	if c.Body != nil {
		errs = append(errs, decodeArgument(c.Body, args[len(args)-1]))
	}
	return args, errors.Join(errs...)
}

func decodeArgument(data []byte, target reflect.Value) error {
	if target.Type() != reflect.TypeFor[io.Reader]() {
		return wire.Unmarshal(data, target.Addr().Interface())
	}
	var content string
	err := json.Unmarshal(data, &content)
	target.Set(reflect.ValueOf(strings.NewReader(content)))
	return err
}

// encodeResult encodes v with encoding/json, a download as a string, and a stream as an array.
func encodeResult(v reflect.Value) (json.RawMessage, error) {
	if reader, ok := reflect.TypeAssert[io.Reader](v); ok {
		content, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		return json.Marshal(string(content))
	}
	if v.Kind() == reflect.Func && !v.IsNil() {
		var items []any
		for item, err := range v.Seq2() {
			if !err.IsNil() {
				return nil, err.Interface().(error)
			}
			items = append(items, item.Interface())
		}
		return json.Marshal(items)
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct && isMultiStatusResult(v.Elem().Type()) {
		for i := 1; i < v.Elem().NumField(); i++ {
			if body := v.Elem().Field(i); !body.IsZero() {
				return encodeResult(body)
			}
		}
		return nil, nil
	}
	if v.IsZero() && v.Kind() == reflect.Func {
		return nil, nil
	}
	return json.Marshal(v.Interface())
}

// isMultiStatusResult reports whether t has a status field and one body field per success status.
func isMultiStatusResult(t reflect.Type) bool {
	return t.NumField() > 0 && t.Field(0).Type.Kind() == reflect.Int && t.Field(0).Tag == ""
}
