package main

import (
	"bytes"
	"context"
	"errors"
	"net/http"
)

// unmarshalFunc is the Unmarshal function of a JSON library.
type unmarshalFunc func(data []byte, target any) error

// newHandwrittenClient uses net/http with no policy, and reuses one buffer for all bodies.
func newHandwrittenClient[T any](countValidItems func(*T) int) func(unmarshalFunc) client {
	return func(unmarshal unmarshalFunc) client {
		return func(url string, _ []byte) (call, error) {
			httpClient, body := &http.Client{Transport: &http.Transport{}}, new(bytes.Buffer)
			return func(ctx context.Context) (int, error) {
				if err := readResponseBody(ctx, httpClient, url, body); err != nil {
					return 0, err
				}
				page := new(T)
				err := unmarshal(body.Bytes(), page)
				return countValidItems(page), err
			}, nil
		}
	}
}

func readResponseBody(ctx context.Context, httpClient *http.Client, url string, body *bytes.Buffer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return errors.New(resp.Status)
	}
	body.Reset()
	_, err = body.ReadFrom(resp.Body)
	return err
}

type stripeList[T any] struct {
	Data    []T  `json:"data"`
	HasMore bool `json:"has_more"`
}

// stripePayment is a charge or a refund.
type stripePayment struct {
	Amount   int64  `json:"amount"`
	Created  int64  `json:"created"`
	Currency string `json:"currency"`
	ID       string `json:"id"`
	Status   string `json:"status"`
}

type stripeInvoice struct {
	Created  int64  `json:"created"`
	Currency string `json:"currency"`
	ID       string `json:"id"`
	Status   string `json:"status"`
	Total    int64  `json:"total"`
}

// githubIssue is an issue or a pull request.
type githubIssue struct {
	ID     int64  `json:"id"`
	Number int64  `json:"number"`
	State  string `json:"state"`
	Title  string `json:"title"`
	User   struct {
		Login string `json:"login"`
	} `json:"user"`
}

var (
	handwrittenPayments = newHandwrittenClient(func(page *stripeList[stripePayment]) int {
		return countItems(page.Data, func(p *stripePayment) bool {
			return p.ID != "" && p.Amount > 0 && p.Currency != "" && p.Status != "" && p.Created > 0
		})
	})
	handwrittenInvoices = newHandwrittenClient(func(page *stripeList[stripeInvoice]) int {
		return countItems(page.Data, func(i *stripeInvoice) bool {
			return i.ID != "" && i.Total > 0 && i.Currency != "" && i.Status != "" && i.Created > 0
		})
	})
	handwrittenIssues = newHandwrittenClient(func(page *[]githubIssue) int {
		return countItems(*page, func(i *githubIssue) bool {
			return i.ID > 0 && i.Number > 0 && i.Title != "" && i.State != "" && i.User.Login != ""
		})
	})
)
