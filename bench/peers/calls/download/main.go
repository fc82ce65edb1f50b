// Download copies vendors' documents and fixtures from the Go modules that publish them into _downloads.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	stripeMock      = "github.com/stripe/stripe-mock@v0.208.0"
	outputDirectory = "_downloads"
)

func main() {
	if err := errors.Join(
		os.MkdirAll(outputDirectory, 0o755),
		copyModuleFile(stripeMock, "embedded/openapi/spec3.json", "stripe.json"),
		copyModuleFile(stripeMock, "embedded/openapi/fixtures3.json", "stripe-fixtures.json"),
		copyModuleFile("github.com/ogen-go/ogen", "_testdata/examples/api.github.com.json", "github.json"),
	); err != nil {
		log.Fatal(err)
	}
}

func copyModuleFile(module, path, outputName string) error {
	output, err := exec.Command("go", "mod", "download", "-json", module).Output()
	if err != nil {
		return fmt.Errorf("go mod download %s: %w\n%s", module, err, output)
	}
	var download struct{ Dir string }
	if err := json.Unmarshal(output, &download); err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(download.Dir, path))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(outputDirectory, outputName), data, 0o644)
}
