package wire

import (
	"math"
	"testing"
)

func TestMinorUnitsRoundTrip(t *testing.T) {
	for _, c := range []struct {
		units             int64
		currency, decimal string
	}{
		{1990, "EUR", "19.90"}, {1990, "jpy", "1990"}, {1990, "KWD", "1.990"}, {5, "RUB", "0.05"}, {-5, "CLF", "-0.0005"},
		{0, "USD", "0.00"}, {math.MaxInt64, "EUR", "92233720368547758.07"}, {math.MinInt64, "EUR", "-92233720368547758.08"},
	} {
		if actual, err := FormatMinorUnits(c.units, c.currency); actual != c.decimal || err != nil {
			t.Errorf("FormatMinorUnits(%d, %s) = %q, %v; expected %q", c.units, c.currency, actual, err, c.decimal)
		}
		if actual, err := ParseMinorUnits(c.decimal, c.currency); actual != c.units || err != nil {
			t.Errorf("ParseMinorUnits(%q, %s) = %d, %v; expected %d", c.decimal, c.currency, actual, err, c.units)
		}
	}
}

func TestParseMinorUnitsNeverRounds(t *testing.T) {
	for decimal, expected := range map[string]int64{"19": 1900, "19.9": 1990, "19.9000": 1990} {
		if actual, err := ParseMinorUnits(decimal, "EUR"); actual != expected || err != nil {
			t.Errorf("ParseMinorUnits(%q) = %d, %v; expected %d", decimal, actual, err, expected)
		}
	}
	for _, c := range [][2]string{
		{"19.999", "EUR"}, {"1.5", "JPY"}, {"", "EUR"}, {"-", "EUR"}, {"1e2", "EUR"}, {"+1", "EUR"}, {"1.2.3", "EUR"}, {"1,50", "EUR"},
		{"92233720368547758.08", "EUR"}, {"1", "XAU"}, {"1", ""}, {"1", "D A"},
	} {
		if actual, err := ParseMinorUnits(c[0], c[1]); err == nil {
			t.Errorf("ParseMinorUnits(%q, %q) = %d, expected an error", c[0], c[1], actual)
		}
	}
}
