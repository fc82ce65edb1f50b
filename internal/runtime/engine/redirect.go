package engine

import (
	"net/http"
	"slices"
)

// maxRedirects limits the redirects that one read follows.
const maxRedirects = 10

// followRedirects follows a read's redirects within its origin. It returns any
// other redirect unchanged, so that no credential is sent to another host.
func (r *request) followRedirects(resp *http.Response) (*http.Response, error) {
	for range maxRedirects {
		keepsBody := resp.StatusCode == http.StatusTemporaryRedirect || resp.StatusCode == http.StatusPermanentRedirect
		dropsBody := resp.StatusCode >= http.StatusMovedPermanently && resp.StatusCode <= http.StatusSeeOther
		if !dropsBody && (!keepsBody || r.stream != nil) || slices.Contains(r.redirects, resp.StatusCode) {
			break
		}
		location, _ := resp.Location()
		if location == nil || !IsSameOrigin(location, r.URL) {
			break
		}
		method := r.Method
		if dropsBody && method != http.MethodHead && method != http.MethodGet {
			method = http.MethodGet
		}
		if _, isWrite := r.attempt.call.policies.Writes.matchRequest(method, location.EscapedPath()); isWrite {
			break
		}
		_ = resp.Body.Close()
		r.URL, r.Method = location, method
		if dropsBody {
			r.body, r.stream, r.ContentLength = nil, nil, 0
			r.Header = r.Header.Clone()
			r.Header.Del("Content-Type")
		}
		var err error
		if resp, err = r.sendUntilDelivered(); err != nil {
			return nil, err
		}
	}
	return resp, nil
}

// disableRedirects is the CheckRedirect function of every http.Client of a system.
func disableRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
