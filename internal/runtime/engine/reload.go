package engine

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"sync"

	"github.com/outguard-dev/outguard/internal/diag"
)

// Source supplies a system's settings, at its creation and on each reload.
type Source struct {
	// File is the path of policies.yaml, or "" if the settings were built in code.
	File string
	// Mutex serializes the reloads of all systems that share File.
	Mutex   *sync.Mutex
	Resolve func() (Settings, error)
}

// ReloadSystems applies the current settings of each system's source to all of the
// systems, or to none. The caller holds their Source.Mutex.
func ReloadSystems(systems []*System) error {
	prepared := make([]*policies, len(systems))
	errs := make([]error, len(systems))
	for i, s := range systems {
		prepared[i], errs[i] = s.preparePolicies()
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for i, s := range systems {
		s.applyPolicies(prepared[i])
	}
	return nil
}

// preparePolicies builds the next policies without changing s. They reuse each
// object of the current policies whose settings are unchanged.
func (s *System) preparePolicies() (*policies, error) {
	settings, err := s.source.Resolve()
	if err != nil {
		return nil, err
	}
	next, current := s.newPolicies(settings), s.policies.Load()
	if next.BaseURL == "" && current.BaseURL != "" {
		// A partially written file must not redirect sandbox traffic to the production server.
		return nil, diag.Problem{
			Pos:          diag.Pos{File: s.source.File},
			Cause:        "systems." + s.name + ".base_url was removed",
			SuggestedFix: "to return to the document's server, set base_url to its URL",
		}
	}
	if next.ConnectTimeout == current.ConnectTimeout && next.Proxy == current.Proxy && hasSameTLSFiles(next.TLS, current.TLS) {
		next.pool = current.pool
	}
	if next.limiter != nil && current.limiter != nil {
		next.limiter = current.limiter // a new limiter would grant a new burst
	}
	if next.binding = current.binding; s.buildBinding != nil && next.getEndpoint() != current.getEndpoint() {
		next.binding, err = s.buildBinding(next.getEndpoint())
	}
	return next, err
}

func (s *System) applyPolicies(p *policies) {
	s.breaker.SetConfig(p.Breaker)
	s.bulkhead.SetSize(p.MaxConcurrent)
	s.budget.SetRatio(p.RetryBudget)
	s.tenants.SetConfig(p.getTenantConfig())
	if p.limiter != nil {
		p.limiter.SetRate(p.RatePerSecond, p.RateBurst)
	}
	if previous := s.policies.Swap(p); previous.pool != p.pool {
		previous.pool.Close()
	}
}

// hasSameTLSFiles reports whether a and b are equal in every field that
// policies.yaml can set.
func hasSameTLSFiles(a, b *tls.Config) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.RootCAs.Equal(b.RootCAs) && HasSameCertificates(a, b)
}

// HasSameCertificates reports whether a and b have the same client certificate chains.
func HasSameCertificates(a, b *tls.Config) bool {
	return slices.EqualFunc(a.Certificates, b.Certificates, func(a, b tls.Certificate) bool {
		return slices.EqualFunc(a.Certificate, b.Certificate, bytes.Equal)
	})
}

// Endpoint is the part of a system's settings that credentials depend on.
type Endpoint struct {
	BaseURL    string // or "" for the document's server
	Signed     bool   // each request is signed, which may replace credentials
	ClientCert bool
}

func (p *policies) getEndpoint() Endpoint {
	return Endpoint{
		BaseURL:    p.BaseURL,
		Signed:     p.Sign != nil,
		ClientCert: p.TLS != nil && (len(p.TLS.Certificates) > 0 || p.TLS.GetClientCertificate != nil),
	}
}

// Binding holds one T for each endpoint of a system. A system has at most one.
type Binding[T any] struct{ system *System }

// Bind calls build now, and again for each reload that changes the endpoint of s.
// An error from build fails the reload.
func Bind[T any](s *System, build func(Endpoint) (T, error)) (binding Binding[T], err error) {
	s.source.Mutex.Lock()
	defer s.source.Mutex.Unlock()
	p := *s.policies.Load()
	if p.binding, err = build(p.getEndpoint()); err != nil {
		return binding, err
	}
	s.buildBinding = func(endpoint Endpoint) (any, error) { return build(endpoint) }
	s.policies.Store(&p)
	return Binding[T]{s}, nil
}

// GetValue returns the T of the endpoint that the call of ctx uses.
func (b Binding[T]) GetValue(ctx context.Context) T {
	if a := b.system.findAttempt(ctx); a != nil {
		return a.call.policies.binding.(T)
	}
	return b.system.policies.Load().binding.(T)
}

// inheritPolicies returns the policies of an enclosing call on c's system, or of an
// earlier call whose write c may repeat, since a repeat must go to the same URL.
func (c *call) inheritPolicies() *policies {
	c.mu.Lock()
	defer c.mu.Unlock()
	for a := c.outer; a != nil && !a.ended.Load(); a = a.call.outer {
		if a.call.system == c.system {
			return a.call.policies
		}
		for _, w := range a.call.record.writes {
			if w.system == c.system {
				return w.call.policies
			}
		}
	}
	return c.policies
}
