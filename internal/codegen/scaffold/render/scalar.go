package render

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/outguard-dev/outguard/internal/codegen/scaffold/plan"
	"github.com/outguard-dev/outguard/internal/openapi/model"
	"github.com/outguard-dev/outguard/internal/openapi/sample"
)

// The Go source of the sample content of a byte slice and of a reader.
const (
	bytesCode  = `[]byte("` + sample.ReadableWord + `")`
	readerCode = `strings.NewReader("` + sample.ReadableWord + `")`
)

// buildScalar returns the readable sample of t, with its Go source in the domain type of m.
func (s *sampler) buildScalar(m *plan.Binding, t *model.Scalar) sampleValue {
	if m.Kind == plan.OpenEnum {
		constants := m.Decl.Constants
		c := constants[max(0, slices.IndexFunc(constants, func(c plan.Constant) bool { return c.Text == m.Example }))]
		return sampleValue{data: c.Text, code: s.qualifier + c.Name}
	}
	data := sample.GenerateReadableScalar(t, m.Name, m.Example, s.isRequest)
	code := fmt.Sprint(data)
	switch t.Kind {
	case model.Bool:
	case model.Int32, model.Int64:
		if m.NeedsPointer() || m.Name == "" { // no field gives the untyped constant its type
			code = m.API + "(" + code + ")"
		}
	case model.Number:
		code = fmt.Sprintf("%s(%q)", m.FormatDomainType(s.qualifier), code)
	case model.DateTime:
		code = formatTime(sample.ReadableTime)
	case model.Date:
		code = formatTime(sample.ReadableTime.Truncate(24 * time.Hour))
	case model.Bytes:
		code = bytesCode
	case model.File:
		code = fmt.Sprintf("%s{Name: %q, Content: %s}", m.FormatDomainType(s.qualifier), sample.ReadableWord+".txt", readerCode)
	default:
		code = strconv.Quote(code)
	}
	if m.Kind == plan.ClientSecret {
		code = s.qualifier + "New" + m.Decl.Name + "(" + code + ")"
	}
	return sampleValue{data: data, code: code}
}

// formatTime returns the Go source of t, a UTC time without fractional seconds.
func formatTime(t time.Time) string {
	return fmt.Sprintf("time.Date(%d, %d, %d, %d, %d, %d, 0, time.UTC)", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second())
}
