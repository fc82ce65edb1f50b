package wire

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/fault"
	"github.com/outguard-dev/outguard/internal/runtime/engine"
	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
	"github.com/outguard-dev/outguard/wire/internal/style"
)

// Paging describes how to request a read's next page. Paths are dot-separated Go field names.
type Paging struct {
	Page        any // a nil pointer to the type that the operation's method returns
	Items, More string

	Cursor     string // the field of the parameter struct that receives the cursor
	Next       string
	NextInItem bool

	Offset string
	Link   bool
}

// Pages iterates over the items of every page. Each page is one
// [outguard.Read]. The iteration ends after it yields an error.
func Pages[T any](ctx context.Context, c *Client, op *Operation, in Input, paging Paging) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		p := newPager(c, op, in, paging)
		for !p.done {
			items, err := p.readPage(ctx)
			if items.IsValid() {
				for _, item := range items.Interface().([]T) {
					if !yield(item, nil) {
						return
					}
				}
			}
			if err != nil {
				var zero T
				yield(zero, err)
				return
			}
		}
	}
}

type pager struct {
	Paging
	client *Client
	op     *Operation
	in     Input
	params reflect.Value // a copy of the caller's parameter struct
	link   *url.URL      // the next page's URL, relative to the base URL
	seen   map[string]bool
	done   bool

	current      string // the cursor or link of the page that is being read
	previousHash string // of the last items; the caller owns them, and may modify them
	stalledCount int    // the number of consecutive pages that had no new items
}

func newPager(c *Client, op *Operation, in Input, paging Paging) *pager {
	p := &pager{Paging: paging, client: c, op: op, in: in, seen: map[string]bool{}}
	if in.Params != nil {
		paramsCopy := reflect.New(reflect.TypeOf(in.Params).Elem())
		paramsCopy.Elem().Set(reflect.ValueOf(in.Params).Elem())
		p.params, p.in.Params = paramsCopy.Elem(), paramsCopy.Interface()
	}
	if p.Cursor != "" {
		p.current = formatCursor(getFieldByPath(p.params, p.Cursor))
		p.seen[p.current] = true
	}
	return p
}

// maxStalledPages is the number of consecutive pages without new items at which paging fails. A
// provider that filters each page may return a few, but one that never ends returns only those.
const maxStalledPages = 100

var errRepeatedPage = errors.New("the provider repeated a page, cursor or link")

type page struct {
	body      reflect.Value
	response  engine.Response
	base, url string
}

// readPage returns the next page's items, if any. It returns both items and an error
// if the page is valid but its cursor or link to the following page is not.
func (p *pager) readPage(ctx context.Context) (reflect.Value, error) {
	fetched, err := outguard.Read(ctx, p.client, func(ctx outguard.ReadContext) (page, error) {
		r, err := p.client.newRequest(ctx, p.op, p.in)
		if err != nil {
			return page{}, err
		}
		if p.link != nil {
			r.path, r.query = p.link.EscapedPath(), style.Pairs(p.link.RawQuery)
		}
		out := reflect.New(reflect.TypeOf(p.Page).Elem())
		response, err := p.client.sendRequest(ctx, r, out.Interface())
		base := strings.TrimRight(cmp.Or(p.client.endpoints.GetValue(ctx).BaseURL, r.Server), "/")
		return page{out.Elem(), response, base, base + r.Target}, err
	})
	if err != nil {
		return reflect.Value{}, err
	}
	items := getFieldByPath(fetched.body, p.Items)
	if err = p.prepareNextPage(fetched, items); err == nil {
		return items, nil
	}
	if errors.Is(err, errRepeatedPage) {
		items = reflect.Value{} // the caller may already have received these items
	}
	return items, notAppliedError{fault.Integration, fmt.Errorf("%s: %s %s: %w", p.client.System(), p.op.Method, p.op.Path, err)}
}

func (p *pager) prepareNextPage(fetched page, items reflect.Value) (err error) {
	if fetched.response.Status == http.StatusNotModified {
		return fmt.Errorf("status 304: %w; request the pages without If-None-Match and If-Modified-Since", ErrNoBody)
	}
	var more reflect.Value
	if p.More != "" {
		if more = getFieldByPath(fetched.body, p.More); more.IsValid() && !more.Bool() {
			p.done = true
			return nil
		}
	}
	itemCount, itemsHash := 0, ""
	if items.IsValid() {
		itemCount, itemsHash = items.Len(), hashItems(items)
	}
	var next string
	switch {
	case p.Link:
		next, err = p.setNextLink(fetched)
	case p.Offset != "" && itemCount > 0:
		offset, _ := strconv.ParseInt(formatCursor(getFieldByPath(p.params, p.Offset)), 10, 64)
		err = p.setParam(p.Offset, strconv.FormatInt(offset+int64(itemCount), 10))
		next = itemsHash // detects a provider that ignores the offset and always returns the same page
	case p.Offset != "" || p.NextInItem && itemCount == 0:
	default:
		cursorSource := fetched.body
		if p.NextInItem {
			cursorSource = items.Index(itemCount - 1)
		}
		if next = formatCursor(getFieldByPath(cursorSource, p.Next)); next != "" {
			err = p.setParam(p.Cursor, next)
		}
	}
	if itemCount > 0 && itemsHash != p.previousHash {
		p.previousHash, p.stalledCount = itemsHash, 0
	} else {
		p.stalledCount++
	}
	switch p.done = next == "" || itemCount == 0 && next == p.current; {
	case err != nil:
		return err
	case p.done && more.IsValid():
		return errors.New("the response reports more pages but has no cursor, link or items to continue from")
	case !p.done && p.seen[next]:
		return errRepeatedPage
	case !p.done && p.stalledCount >= maxStalledPages:
		return fmt.Errorf("the provider returned %d consecutive pages with no new items, and no last page", maxStalledPages)
	}
	if p.Offset != "" {
		clear(p.seen)
	}
	p.seen[next], p.current = true, next
	return nil
}

func (p *pager) setParam(field, text string) error {
	v := p.params.FieldByName(field)
	v.SetZero()
	if codec.NewTextElement([]byte(text)).Decode(v.Addr().Interface(), codec.Options{}) != nil {
		return errors.New("the next page's cursor or offset does not match the type of parameter " + field)
	}
	return nil
}

// setNextLink stores and returns the next page's URL. It must be under the base URL,
// because the request includes the credentials.
func (p *pager) setNextLink(fetched page) (string, error) {
	target, found := findNextLink(fetched.response.Header.Values("Link"), fetched.url)
	if !found {
		return "", nil
	}
	base, baseErr := url.Parse(fetched.base)
	current, currentErr := url.Parse(fetched.url)
	next, err := url.Parse(target)
	if cmp.Or(baseErr, currentErr, err) != nil {
		return "", errors.New("the link to the next page is not a URL")
	}
	next = current.ResolveReference(next)
	path, isUnderBase := strings.CutPrefix(next.EscapedPath(), base.EscapedPath())
	if !engine.IsSameOrigin(base, next) || !isUnderBase || path != "" && path[0] != '/' {
		return "", errors.New("the link to the next page is outside the base URL")
	}
	p.link = &url.URL{RawPath: path, RawQuery: strings.ReplaceAll(next.RawQuery, " ", "%20")}
	p.link.Path, _ = url.PathUnescape(path) // cannot fail: path is a suffix of a parsed path
	return next.String(), nil
}

// getFieldByPath returns the value at path, or the zero reflect.Value if a field on the path is unset.
func getFieldByPath(v reflect.Value, path string) reflect.Value {
	for name := range strings.SplitSeq(path, ".") {
		if v = unwrapOptional(v); v.IsValid() && name != "" {
			v = v.FieldByName(name)
		}
	}
	return unwrapOptional(v)
}

func unwrapOptional(v reflect.Value) reflect.Value {
	if v = reflect.Indirect(v); v.IsValid() && v.Kind() == reflect.Struct && v.Type().PkgPath() == reflect.TypeFor[Date]().PkgPath() &&
		plan.ForType(v.Type()).Kind == plan.Nullable {
		return v.Field(0).Elem()
	}
	return v
}

func formatCursor(v reflect.Value) string {
	if !v.IsValid() {
		return ""
	}
	node, _ := codec.BuildTree(v, nil) // a value that cannot be encoded counts as no cursor
	return node.Text
}

func hashItems(items reflect.Value) string {
	data, _ := codec.EncodeJSON(items, codec.Plain, nil) // cannot fail: the items were decoded
	sum := sha256.Sum256(data)
	return string(sum[:])
}
