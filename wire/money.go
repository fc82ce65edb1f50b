package wire

import (
	"errors"
	"strconv"
	"strings"
)

// currenciesByScale lists the ISO 4217 codes by their number of decimal places.
var currenciesByScale = [...]string{
	0: `BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF`,
	2: `AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF CHE CHF
		CHW CNY COP COU CRC CUC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HRK
		HTG HUF IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR
		MWK MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP
		SLE SLL SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST XCD XCG YER
		ZAR ZMW ZWG ZWL`,
	3: `BHD IQD JOD KWD LYD OMR TND`,
	4: `CLF UYW`,
}

func getCurrencyScale(currency string) (int, error) {
	if currency = strings.ToUpper(currency); len(currency) == 3 && !strings.ContainsAny(currency, " \t\n") {
		for scale, codes := range currenciesByScale {
			if strings.Contains(codes, currency) {
				return scale, nil
			}
		}
	}
	return 0, errors.New("has a currency that is not an ISO 4217 code with minor units")
}

// FormatMinorUnits returns an amount in a currency's minor units as a decimal number:
// 1990 is "19.90" in EUR and "1990" in JPY. The scale is that of ISO 4217.
func FormatMinorUnits(units int64, currency string) (string, error) {
	scale, err := getCurrencyScale(currency)
	if err != nil {
		return "", err
	}
	digits, isNegative := strings.CutPrefix(strconv.FormatInt(units, 10), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if isNegative {
		return "-" + digits, nil
	}
	return digits, nil
}

// ParseMinorUnits is the inverse of [FormatMinorUnits]. It never rounds: an amount with a
// fraction of a minor unit is an error.
func ParseMinorUnits(decimal, currency string) (int64, error) {
	scale, err := getCurrencyScale(currency)
	if err != nil {
		return 0, err
	}
	whole, fraction, _ := strings.Cut(decimal, ".")
	if digits := strings.TrimPrefix(whole, "-") + fraction; digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, errors.New("is not a decimal number")
	}
	if fraction = strings.TrimRight(fraction, "0"); len(fraction) > scale {
		return 0, errors.New("has more decimal places than its currency")
	}
	units, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", scale-len(fraction)), 10, 64)
	if err != nil {
		return 0, errors.New("is out of range")
	}
	return units, nil
}
