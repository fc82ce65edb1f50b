name: github
document: ../_downloads/github.json
operations: [pulls/list, issues/list-for-repo]

properties: # written by `outguard prune`
  - IssueSimple.id
  - IssueSimple.number
  - IssueSimple.state
  - IssueSimple.title
  - IssueSimple.user
  - NullableSimpleUser.login
  - PullRequestSimple.id
  - PullRequestSimple.number
  - PullRequestSimple.state
  - PullRequestSimple.title
  - PullRequestSimple.user
