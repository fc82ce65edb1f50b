package measure

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Series contains one value per round.
type Series []float64

// DivideBy returns the ratio for each round. The shorter series is repeated to match the longer one.
func (s Series) DivideBy(other Series) Series {
	ratios := make(Series, max(len(s), len(other)))
	for i := range ratios {
		ratios[i] = s[i%len(s)] / other[i%len(other)]
	}
	return ratios
}

// GetMedian returns the middle value, or the higher of the two middle values.
func (s Series) GetMedian() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// FormatQuartiles formats the median and the quartiles. With up to four rounds, the quartiles are the extremes.
func (s Series) FormatQuartiles() string {
	if len(s) == 1 {
		return fmt.Sprintf("%.2f", s[0])
	}
	sorted, quarter := slices.Sorted(slices.Values(s)), (len(s)-1)/4
	return fmt.Sprintf("%.2f (%.2f to %.2f)", s.GetMedian(), sorted[quarter], sorted[len(s)-1-quarter])
}

// FormatPair formats a and b, each with at least three significant digits and at most three decimals.
func FormatPair(a, b float64) string {
	formatNumber := func(x float64) string {
		return strconv.FormatFloat(x, 'f', int(min(max(2-math.Floor(math.Log10(x)), 0), 3)), 64)
	}
	return formatNumber(a) + " / " + formatNumber(b)
}

// WriteHeader writes the header of a Markdown table.
func WriteHeader(w io.Writer, columns ...string) {
	WriteRow(w, columns...)
	fmt.Fprintln(w, strings.Repeat("|---", len(columns))+"|")
}

// WriteRow writes a row of a Markdown table.
func WriteRow(w io.Writer, cells ...string) { fmt.Fprintln(w, "|", strings.Join(cells, " | "), "|") }
