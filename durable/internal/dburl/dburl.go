// Package dburl selects SQLite or PostgreSQL by address, for the tools that link both drivers.
package dburl

import (
	"strings"

	"github.com/outguard-dev/outguard/durable"
	"github.com/outguard-dev/outguard/durable/postgres"
	"github.com/outguard-dev/outguard/durable/sqlite"
)

// ParseAddress returns the database at address: a PostgreSQL connection string or a SQLite file path.
func ParseAddress(address string) durable.Database {
	if strings.Contains(address, "://") || strings.Contains(address, "host=") {
		return postgres.URL(address)
	}
	return sqlite.File(address)
}
