package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
	"sync"
)

// The files that go generate downloads, relative to the module's directory.
var (
	loadStripeFixtures = sync.OnceValue(func() map[string]json.RawMessage {
		return readJSONFile[struct{ Resources map[string]json.RawMessage }]("calls/_downloads/stripe-fixtures.json").Resources
	})
	loadGitHubExamples = sync.OnceValue(func() map[string]example {
		type document struct {
			Components struct{ Examples map[string]example }
		}
		return readJSONFile[document]("calls/_downloads/github.json").Components.Examples
	})
)

type example struct{ Value json.RawMessage }

func readJSONFile[T any](path string) T {
	data, err := os.ReadFile(path)
	if err != nil {
		log.Fatalf("%v; run go generate ./... and this program in bench/peers", err)
	}
	return requireValue(decodeJSON[T](data))
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// layout is the white space of a JSON text.
type layout bool

const compact, pretty layout = false, true

func newJSONScenario(data []byte, l layout, expected int) scenario {
	var body bytes.Buffer
	err := json.Compact(&body, data)
	if l == pretty {
		body.Reset()
		err = json.Indent(&body, data, "", "  ")
	}
	return newResponseScenario("application/json", requireValue(&body, err).String(), expected)
}

func repeatItem(item []byte, itemCount int) []byte {
	return fmt.Appendf(nil, "[%s]", bytes.Join(slices.Repeat([][]byte{item}, itemCount), []byte(",")))
}

// newStripeList serves a page that repeats stripe-mock's fixture of resource.
func newStripeList(resource string, itemCount int, l layout) provider {
	return func() scenario {
		const format = `{"object":"list","data":%s,"has_more":false,"url":"/v1/%ss"}`
		return newJSONScenario(fmt.Appendf(nil, format, repeatItem(loadStripeFixtures()[resource], itemCount), resource), l, itemCount)
	}
}

// newStripeObject serves stripe-mock's fixture of resource. A client returns its amount.
func newStripeObject(resource string) provider {
	return func() scenario {
		fixture := loadStripeFixtures()[resource]
		return newJSONScenario(fixture, pretty, requireValue(decodeJSON[struct{ Amount int }](fixture)).Amount)
	}
}

// newGitHubList serves a page that repeats the first item of an example in GitHub's document.
func newGitHubList(exampleName string, itemCount int, l layout) provider {
	return func() scenario {
		items := requireValue(decodeJSON[[]json.RawMessage](loadGitHubExamples()[exampleName].Value))
		return newJSONScenario(repeatItem(items[0], itemCount), l, itemCount)
	}
}
