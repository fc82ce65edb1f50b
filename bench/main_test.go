package main

import (
	"strings"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/bench/internal/measure"
)

func TestEveryRowRuns(t *testing.T) {
	var table strings.Builder
	if err := measure.CompareRows(&table, rows, 1, time.Millisecond); err != nil {
		t.Fatal(err)
	}
	for _, r := range rows {
		if !strings.Contains(table.String(), "\n| "+r.Name+" | ") {
			t.Errorf("row %q is missing from\n%s", r.Name, &table)
		}
	}
}
