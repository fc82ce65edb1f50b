package driver

import (
	"path/filepath"
	"reflect"
	"testing"

	"github.com/outguard-dev/outguard/internal/diag"
	"github.com/outguard-dev/outguard/internal/vet/rules"
)

func TestPortFindingIsReportedOnceInTheCore(t *testing.T) {
	newFinding := func(file string, line int, cause string) Finding {
		return Finding{Rule: rules.SentOnce, Pos: diag.Pos{File: file, Line: line}, Cause: cause}
	}
	actual := movePortFindings([]Finding{
		newFinding("wallet.go", 3, "shop/core/pay.go:7: with wallet.Adapter, it is retried"),
		newFinding("bank.go", 3, "shop/core/pay.go:7: with bank.Adapter, it is retried"),
		newFinding("bank.go", 4, "other/core/pay.go:9: with bank.Adapter, it is retried"),
	}, map[string]string{"shop/core": "core"})
	expected := []Finding{
		newFinding(filepath.Join("core", "pay.go"), 7, "with bank.Adapter, it is retried"),
		newFinding("bank.go", 4, "other/core/pay.go:9: with bank.Adapter, it is retried"),
	}
	if !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
}
