// Package prunedgithub reads five properties of each item of a GitHub list, through a pruned client.
package prunedgithub

import (
	"context"

	"github.com/outguard-dev/outguard"
	"github.com/outguard-dev/outguard/bench/peers/calls/prunedgithub/internal/githubapi"
)

// Adapter has one method for each workload, which returns the number of listed items whose five properties are set.
type Adapter struct{ api *githubapi.Client }

// New returns an adapter for the server at url.
func New(url string) (*Adapter, error) {
	api, err := githubapi.New(outguard.Config{Defaults: outguard.Settings{BaseURL: url}}, githubapi.Credentials{})
	return &Adapter{api}, err
}

// CountPullRequests lists one page of pull requests.
func (a *Adapter) CountPullRequests(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (itemCount int, err error) {
		pulls, err := a.api.PullsList(ctx, "owner", "repository", githubapi.PullsListParams{})
		for _, p := range pulls {
			if p.ID > 0 && p.Number > 0 && p.Title != "" && p.State != "" && p.User != nil && p.User.Login != "" {
				itemCount++
			}
		}
		return itemCount, err
	})
}

// CountIssues lists one page of issues.
func (a *Adapter) CountIssues(ctx context.Context) (int, error) {
	return outguard.Read(ctx, a.api, func(ctx outguard.ReadContext) (itemCount int, err error) {
		issues, err := a.api.IssuesListForRepo(ctx, "owner", "repository", githubapi.IssuesListForRepoParams{})
		for _, i := range issues {
			if i.ID > 0 && i.Number > 0 && i.Title != "" && i.State != "" && i.User != nil && i.User.Login != "" {
				itemCount++
			}
		}
		return itemCount, err
	})
}
