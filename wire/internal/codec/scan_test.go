package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"encoding/json/jsontext"

	"github.com/outguard-dev/outguard/wire/internal/plan"
)

var scanSeeds = []string{
	``, ` `, `null`, `[true,false,null]`, `{}`, `[[],{}]`, " {\t\"a\" :\r\n[ 1 , 2 ] } ", `{"a":1,"a":2}`,
	`[0,-0,10,-1.50,2e9,2E+9,0.1e-09]`, `"a long text that takes more than one word"`, `["é日本😀","\"\\\/\b\f\n\r\t"]`,
	`"\u00e9\uD83D\uDE00 \ud83d \ude00\u0000"`, "[\"a\xffb\",\"\xe6\x97\",\"\x7f\xa2\xdc\x80 plain\"]", "\ufeff{\"id\":\"x\"}",
	`{"id":"ord_1","amount":{"value":100,"currency":"EUR"},"tags":["web","gift"]}`,
	"{\n    \"b\": {\n          \"c\": null,\n          \"d\":  \"x\" ,\"\\u0061\" : [false, -1e3]\n    },\n    \"\\u0061\": {}\n}",
	`{"b":` + strings.Repeat("[", maxDepth-1) + strings.Repeat("]", maxDepth-1) + "}",
	`{"b":` + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth) + "}",
	strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth),
	strings.Repeat(`{"a":`, maxDepth) + "[]" + strings.Repeat("}", maxDepth),
}

// describeWithJSONText describes each token of data as jsontext reads it.
func describeWithJSONText(data []byte) ([]string, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var tokens []string
	for {
		complete, validEnd := len(tokens) > 0 && dec.StackDepth() == 0, dec.InputOffset()
		switch tok, err := dec.ReadToken(); {
		case complete && errors.Is(err, io.EOF):
			return tokens, nil
		case complete || err != nil:
			return nil, NewError(fmt.Sprint("is not valid JSON after byte ", validEnd))
		case dec.StackDepth() > maxDepth:
			return nil, newDepthError()
		default:
			tokens = append(tokens, fmt.Sprintf("%c %d %s", tok.Kind(), dec.InputOffset(), tok))
		}
	}
}

func (t *tape) describeTokens(index uint32, tokens []string) []string {
	tok := t.tokens[index]
	if tok.kind != '{' && tok.kind != '[' {
		return append(tokens, fmt.Sprintf("%c %d %s", tok.kind, tok.end, t.getText(index)))
	}
	tokens = append(tokens, fmt.Sprintf("%c %d %[1]c", tok.kind, tok.start+1))
	for i := index + 1; i < tok.next; i = t.getNextIndex(i) {
		tokens = t.describeTokens(i, tokens)
	}
	return append(tokens, fmt.Sprintf("%c %d %[1]c", t.data[tok.end-1], tok.end))
}

func checkScan(t *testing.T, data []byte) {
	expected, expectedErr := describeWithJSONText(data)
	var actual []string
	scanned, err := parseTape(data, nil, &Options{})
	if err == nil {
		defer scanned.returnToPool()
		actual = scanned.describeTokens(0, nil)
	}
	if fmt.Sprint(err) != fmt.Sprint(expectedErr) || !slices.Equal(actual, expected) {
		t.Fatalf("input %q: actual\n%q, %v; expected from jsontext\n%q, %v", data, actual, err, expected, expectedErr)
	}
	for _, root := range skippingRoots {
		scanned, err := parseTape(data, root, &Options{})
		if fmt.Sprint(err) != fmt.Sprint(expectedErr) {
			t.Fatalf("input %q as %v: actual error %v, expected %v", data, root.Go, err, expectedErr)
		}
		if err == nil {
			scanned.returnToPool()
		}
	}
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	skipper := &tape{data: text, budget: newBudget(&Options{})}
	if end := skipper.skipValue(skipWhitespace(text, 0), 0); (skipWhitespace(text, end) == len(text)) != (expectedErr == nil) {
		t.Fatalf("input %q: skipValue returned %d; the error from jsontext is %v", data, end, expectedErr)
	}
}

type nested struct {
	A *nested `json:"a,omitzero"`
}

var skippingRoots = []*plan.Type{plan.ForType(reflect.TypeFor[nested]()), plan.ForType(reflect.TypeFor[[]struct{}]())}

func FuzzScan(f *testing.F) {
	for _, seed := range scanSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkScan)
}

func TestScanMatchesJSONTextOnMutatedInputs(t *testing.T) {
	const mutationBytes = "{}[]\",:\\u/0019.eE+-tfn \n\x00\x1f\x7f\xff"
	random := rand.New(rand.NewPCG(1, 2))
	for _, seed := range scanSeeds {
		for range 100_000 / (len(seed) + 20) {
			data := []byte(seed)
			for range 1 + random.IntN(3) {
				index := random.IntN(len(data) + 1)
				data = slices.Replace(data, index, min(index+random.IntN(2), len(data)), []byte{mutationBytes[random.IntN(len(mutationBytes))]}[:random.IntN(2)]...)
			}
			checkScan(t, data)
			checkScan(t, data[:random.IntN(len(data)+1)])
		}
	}
}

func TestScanHandlesEveryByteAtEveryStringOffset(t *testing.T) {
	for c := range 256 {
		for index := 1; index < 20; index++ {
			data := []byte(`"nnnnnnnnnnnnnnnnnnn"`)
			data[index] = byte(c)
			checkScan(t, data)
		}
	}
}

func TestEncoderQuotesEveryByteAtEveryOffset(t *testing.T) {
	for c := range 256 {
		for length := 1; length < 19; length++ {
			for index := range length {
				text := bytes.Repeat([]byte("n"), length)
				text[index] = byte(c)
				var actual jsonSink
				err := actual.writeString(string(text))
				if expected, expectedErr := jsontext.AppendQuote(nil, text); (err == nil) != (expectedErr == nil) || !bytes.Equal(actual.getText(), expected) {
					t.Fatalf("text %q: actual %q, %v; expected %q, %v", text, actual.getText(), err, expected, expectedErr)
				}
			}
		}
	}
}
