package codec_test

import (
	"encoding/xml"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/outguard-dev/outguard/wire/internal/codec"
	"github.com/outguard-dev/outguard/wire/internal/plan"
)

func TestXMLAttributesAreNotElements(t *testing.T) {
	type batch struct {
		IDs   []string `json:"ids" wire:"wrapped,item=id"`
		Notes []string `json:"note"`
		Code  string   `json:"code" wire:"attr"`
		Sum   int64    `json:"sum"`
	}
	element, err := codec.ParseXML([]byte(`<batch code="own" note="hint" sum="5">`+
		`<ids count="2"><id>a</id><id>b</id></ids><note>n</note><code>other</code></batch>`), &codec.Options{})
	var actual batch
	if err == nil {
		err = element.Decode(&actual, codec.Options{})
	}
	expected := batch{IDs: []string{"a", "b"}, Notes: []string{"n"}, Code: "own", Sum: 5}
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestXMLTextWithAttributes(t *testing.T) {
	type money struct {
		Currency string `json:"Ccy" wire:"attr"`
		Value    *int64 `json:"value,omitzero" wire:"text"`
	}
	expected := money{"EUR", new(int64(1250))}
	node, err := codec.BuildTree(reflect.ValueOf(expected), nil)
	if err != nil {
		t.Fatal(err)
	}
	const document = xml.Header + `<Amt Ccy="EUR">1250</Amt>`
	if sent, err := codec.EncodeXML(&node, plan.XML{Name: "Amt"}); err != nil || string(sent) != document {
		t.Errorf("sent %s, %v", sent, err)
	}
	element, err := codec.ParseXML([]byte(document), &codec.Options{})
	var actual money
	if err == nil {
		err = element.Decode(&actual, codec.Options{})
	}
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
