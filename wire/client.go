package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/wire/internal/codec"
)

// API holds the client-wide values from the OpenAPI document.
type API struct {
	System      string
	Server      string
	Provider    string
	Idempotency outguard.Idempotency
	Schemes     []Scheme

	TimeZone               string // the IANA name of the zone of a date-time that has no UTC offset
	VersionHeader, Version string // a header that every request has by default
}

// Client sends the requests of a generated client and decodes its responses.
type Client struct {
	engine    *engine.System
	endpoints engine.Binding[*endpointClient]
	server    string // the server URL in the document
	zone      *time.Location

	versionHeader, version string
	// getSchemes returns the credentials of one request. It is nil if they are fixed.
	getSchemes func(context.Context) ([]Scheme, error)
}

// endpointClient is a client bound to one endpoint. A reload that changes the endpoint
// creates a new one, so a token fetched for one base URL is never sent to another.
type endpointClient struct {
	*Client
	engine.Endpoint
	credentials  map[string]credential                                       // the fixed ones, by scheme
	tokenSources *engine.TenantCache[tokenKey, *atomic.Pointer[tokenSource]] // nil if the credentials are fixed
}

// NewClient builds a client and its system.
func NewClient(cfg outguard.Config, api API) (*Client, error) { return newClient(cfg, api, nil) }

// NewClientWithCredentialsFunc builds a client that calls getCredentials for each request
// that needs credentials. Only the Schemes of describeAPI's result may depend on its argument.
func NewClientWithCredentialsFunc[C any](cfg outguard.Config, describeAPI func(C) API, getCredentials func(context.Context) (C, error)) (*Client, error) {
	var zero C
	api := describeAPI(zero)
	if getCredentials == nil {
		return nil, errors.New(api.System + ": the credentials function is nil")
	}
	return newClient(cfg, api, func(ctx context.Context) ([]Scheme, error) {
		credentials, err := getCredentials(ctx)
		return describeAPI(credentials).Schemes, err
	})
}

func newClient(cfg outguard.Config, api API, getSchemes func(context.Context) ([]Scheme, error)) (*Client, error) {
	cfg.Defaults.Provider = cmp.Or(api.Provider, cfg.Defaults.Provider)
	cfg.Defaults.Idempotency = cfg.Defaults.Idempotency.With(api.Idempotency)
	zone, err := loadZone(api.TimeZone)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", api.System, err)
	}
	system, err := outguard.NewSystem(api.System, cfg)
	if err != nil {
		return nil, err
	}
	c := &Client{
		engine: (*engine.System)(system),
		server: strings.TrimRight(api.Server, "/"),
		zone:   zone,

		versionHeader: api.VersionHeader,
		version:       api.Version,
		getSchemes:    getSchemes,
	}
	c.endpoints, err = engine.Bind(c.engine, func(e engine.Endpoint) (*endpointClient, error) {
		e.BaseURL = strings.TrimRight(e.BaseURL, "/")
		s := &endpointClient{Client: c, Endpoint: e}
		if getSchemes != nil {
			s.tokenSources = engine.NewTenantCache[tokenKey, *atomic.Pointer[tokenSource]]()
		}
		var err error
		s.credentials, err = s.buildCredentials(context.Background(), api.Schemes)
		return s, err
	})
	if err != nil {
		system.Close()
		return nil, err
	}
	return c, nil
}

// System returns the client's system.
func (c *Client) System() *outguard.System { return (*outguard.System)(c.engine) }

// Do sends op and, unless out is nil, decodes a successful response into *out.
// If Do returns an error, *out is the zero value.
func (c *Client) Do(ctx context.Context, op *Operation, in Input, out any) error {
	r, err := c.newRequest(ctx, op, in)
	if err != nil {
		return err
	}
	_, err = c.sendRequest(ctx, r, out)
	return err
}

// responseBuffers pools body buffers. Reuse is safe because no decoded value aliases them.
var responseBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func releaseBuffer(b *bytes.Buffer) {
	if codec.ShouldPool(b.Bytes()) {
		b.Reset()
		responseBuffers.Put(b)
	}
}

// sendRequest sends r and decodes the body into out. Only the status and header of
// the returned response are valid, because its body buffer has been released.
func (c *Client) sendRequest(ctx context.Context, r *request, out any) (engine.Response, error) {
	meta, _ := ctx.Value(captureKey{}).(*Meta)
	if meta != nil {
		*meta = Meta{}
	}
	if err := c.endpoints.GetValue(ctx).addCredentials(ctx, r); err != nil {
		return engine.Response{}, err
	}
	r.setTargetAndCookies()
	r.Buffer = responseBuffers.Get().(*bytes.Buffer)
	defer releaseBuffer(r.Buffer)
	r.Schema, r.output = r, out
	response, err := c.sendAuthorized(ctx, r)
	if meta != nil {
		*meta = Meta{Status: response.Status, Header: response.Header}
	}
	if err != nil || out == nil {
		return response, err
	}
	decoder := newSuccess(ctx, response, c.zone)
	return response, decoder.decodeResult(r, out)
}
