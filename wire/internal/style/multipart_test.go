package style_test

import (
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/outguard-dev/outguard/wire/internal/style"
)

func TestGetRemainingSize(t *testing.T) {
	partlyRead := strings.NewReader("abc")
	_, _ = partlyRead.ReadByte()
	zeroSizeFile, err := fstest.MapFS{"f": {}}.Open("f")
	if err != nil {
		t.Fatal(err)
	}
	for r, expected := range map[io.Reader]int64{partlyRead: 2, strings.NewReader(""): 0, io.MultiReader(): -1, zeroSizeFile: -1} {
		if actual := style.GetRemainingSize(r); actual != expected {
			t.Errorf("%T: actual %d, expected %d", r, actual, expected)
		}
	}
	if partlyRead.Len() != 2 {
		t.Error("GetRemainingSize changed the reader's offset")
	}
}
