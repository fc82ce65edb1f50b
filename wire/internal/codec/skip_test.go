package codec

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

type prunedPage struct {
	Data []prunedItem `json:"data"`
}

type prunedItem struct {
	ID string `json:"id"`
}

// buildPage returns a page of one item, which has undeclaredCount undeclared properties.
func buildPage(undeclaredCount int) []byte {
	const undeclared = `"a name that is longer than a stack buffer, \u00e9": {"list": [1.5, "x\n", null, true, {}]},`
	return []byte(`{"data":[{` + strings.Repeat(undeclared, undeclaredCount) + `"\u0069d":"ch_1"}]}`)
}

func TestUndeclaredPropertiesNeedNoMemory(t *testing.T) {
	data, root := buildPage(10_000), plan.ForType(reflect.TypeFor[prunedPage]())
	var page prunedPage
	if err := new(Arena).Decode(data, &page, Options{MaxMemory: 256 << 10}); err != nil || len(page.Data) != 1 || page.Data[0].ID != "ch_1" {
		t.Fatalf("actual %v, %v; expected the item ch_1", page, err)
	}
	scanned := &tape{data: data, validUTF8: true, budget: newBudget(&Options{})}
	allocationCount := testing.AllocsPerRun(3, func() {
		scanned.tokens = scanned.tokens[:0]
		if err := scanned.scanTokens(root); err != nil {
			t.Fatal(err)
		}
	})
	if allocationCount != 0 || len(scanned.tokens) != 6 {
		t.Errorf("actual %v allocations and %d tokens, expected 0 and 6", allocationCount, len(scanned.tokens))
	}
}

func TestSkippingStopsWhenTheContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for name, text := range map[string]string{
		"many properties": `{` + strings.Repeat(`"a":0,`, 2*stepsPerCheck) + `"data":[]}`,
		"one long list":   `{"a":[` + strings.Repeat(`0,`, 2*stepsPerCheck) + `0],"data":[]}`,
	} {
		if err := new(Arena).Decode([]byte(text), new(prunedPage), Options{Context: ctx}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: actual error %v, expected context.Canceled", name, err)
		}
	}
}
