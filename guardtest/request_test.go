package guardtest

import (
	"net/http"
	"net/url"
	"reflect"
	"testing"
	"time"

	"github.com/outguard-dev/outguard/internal/testkit/fake"
)

func TestRequestConversionCopiesEveryField(t *testing.T) {
	expected := fake.Request{
		Seq: 1, Time: time.Unix(2, 0), Operation: "pay", Method: "POST", Path: "/charges", Key: "k1",
		Query: url.Values{"q": {"1"}}, Header: http.Header{"Accept": {"*/*"}}, Body: []byte("a=1"), JSONBody: []byte(`{"a":1}`),
		Fault: Hang, Applied: true, Repeated: true, Status: 201, Reason: "reason", Note: "note",
	}
	for field, value := range reflect.ValueOf(expected).Fields() {
		if value.IsZero() {
			t.Errorf("the test does not set fake.Request.%s", field.Name)
		}
	}
	if actual := newRequest(expected).convertToFake(); !reflect.DeepEqual(actual, expected) {
		t.Errorf("round trip = %#v, expected %#v", actual, expected)
	}
}
