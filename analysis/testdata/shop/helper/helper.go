// Package helper puts calls in another package, to test cross-package analysis.
package helper

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/outguard-dev/outguard"
)

func PingURL(url string) error {
	_, err := http.Get(url)
	return err
}

// SDK sends requests with an injected HTTP client.
type SDK struct{ HTTP *http.Client }

func (s *SDK) Call(ctx context.Context) error {
	req, err := http.NewRequestWithContext(ctx, "GET", "https://sdk.example", nil)
	if err == nil {
		_, err = s.HTTP.Do(req)
	}
	return err
}

type Operation func() error

func (o Operation) addEmptyResult() func() (struct{}, error) {
	return func() (struct{}, error) { return struct{}{}, o() }
}

func RetryOperation(op Operation) error {
	_, err := RetryValue(op.addEmptyResult())
	return err
}

func RetryValue[T any](op func() (T, error)) (T, error) {
	for n := 0; ; n++ {
		v, err := op()
		if err == nil || n == 3 {
			return v, err
		}
	}
}

func ForEachItem[T any](items []T, fn func(T) error) error {
	var errs []error
	for _, item := range items {
		errs = append(errs, fn(item))
	}
	return errors.Join(errs...)
}

func CallOnce(fn func() error) error { return fn() }

func NewID() string {
	var id [16]byte
	io.ReadFull(rand.Reader, id[:])
	return hex.EncodeToString(id[:])
}

func HashParts(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write([]byte(part))
	}
	return hex.EncodeToString(h.Sum(nil))
}

func WriteKeyed[T any](ctx context.Context, target outguard.Target, key string, fn func(outguard.KeyedContext) (T, error)) (T, error) {
	return outguard.Keyed(ctx, target, key, fn)
}

func CastString[To, From ~string](v From) To { return To(v) }

func FlattenError(op string, err error) error { return fmt.Errorf("%s: %v", op, err) }

func WrapError(op string, err error) error { return fmt.Errorf("%s: %w", op, err) }

func NewSystem(name string) (*outguard.System, error) {
	return outguard.NewSystem(name, outguard.Config{})
}

type Box[T any] struct{ Value T }

type Cache[T any] struct{ items map[string]T }

func (c *Cache[T]) Get(name string) T { return c.items[name] }

var SharedClient = &http.Client{}

func NewClient() *http.Client { return &http.Client{} }

func NewBackgroundContext() context.Context { return context.WithoutCancel(context.Background()) }

func MarkFresh(ctx context.Context) context.Context { return outguard.Fresh(ctx) }

type Metadata struct{ Key, Order string }

func NewMetadata(order string) Metadata { return Metadata{Key: NewID(), Order: order} }

func CallUntilSuccess(fns ...func() error) (err error) {
	for _, fn := range fns {
		if err = fn(); err == nil {
			break
		}
	}
	return err
}
