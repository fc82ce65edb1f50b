package fake

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/outguard-dev/outguard/internal/openapi/parser"
)

func TestRootPathIsNotAParentResource(t *testing.T) {
	const document = `
openapi: 3.0.0
info: {title: Notes, version: "1"}
paths:
  /:
    get:
      responses:
        "200": {description: Index, content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}}
  /notes:
    post:
      responses:
        "204": {description: Stored}
`
	path := filepath.Join(t.TempDir(), "notes.yaml")
	if err := os.WriteFile(path, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	doc, err := Load(path, parser.Options{})
	if err != nil {
		t.Fatal(err)
	}
	recorder := httptest.NewRecorder()
	New(doc, Options{}).ServeHTTP(recorder, httptest.NewRequest(http.MethodPost, "/notes", nil))
	if recorder.Code != http.StatusNoContent {
		t.Errorf("actual status %d, expected 204", recorder.Code)
	}
}
