package billing

import (
	"fmt"
	"strings"

	"github.com/refract/refract/internal/fault"
)

// Currency is an ISO 4217 code.
type Currency string

// codesByDecimals is our own table because amounts are stored in minor units: if a library changed a currency's decimals, stored amounts would
// change their value. Add codes, but never move or remove one, whatever ISO does.
var codesByDecimals = []struct{ current, withdrawn string }{
	0: {
		current:   `BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF`,
		withdrawn: `ADP BEF BYB BYR ESP GRD ITL LUF MGF PTE ROL TPE TRL`,
	},
	2: {
		current: `AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BMD BND BOB BOV BRL BSD BTN BWP BYN BZD CAD CDF CHE CHF CHW
			CNY COP COU CRC CUP CVE CZK DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GTQ GYD HKD HNL HTG HUF
			IDR ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD LSL MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK
			MXN MXV MYR MZN NAD NGN NIO NOK NPR NZD PAB PEN PGK PHP PKR PLN QAR RON RSD RUB SAR SBD SCR SDG SEK SGD SHP
			SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UAH USD USN UYU UZS VED VES WST XAD XCD XCG
			YER ZAR ZMW ZWG`,
		withdrawn: `AFA ANG ATS AYM AZM BGL BGN CSD CUC CYP DEM EEK FIM FRF GHC GWP HRK IEP LTL LVL MRO MTL MZM NLG RUR SDD SIT
			SKK SLL SRG STD TMM USS VEB VEF YUM ZMK ZWD ZWL ZWN ZWR`,
	},
	3: {current: `BHD IQD JOD KWD LYD OMR TND`},
	4: {current: `CLF UYW`},
}

var decimalsOf = func() map[Currency]int {
	table := map[Currency]int{}
	for decimals, codes := range codesByDecimals {
		for code := range strings.FieldsSeq(codes.current + " " + codes.withdrawn) {
			table[Currency(code)] = decimals
		}
	}
	return table
}()

// ParseCurrency takes a code in any case. A withdrawn one is taken at any date, since refunds and corrections outlast it.
func ParseCurrency(field, code string) (Currency, error) {
	currency := Currency(strings.ToUpper(code))
	if _, known := decimalsOf[currency]; !known {
		return "", fault.BadInput(field, "%s is not an ISO 4217 code", field)
	}
	return currency, nil
}

// Decimals panics for a code that ParseCurrency refuses. Any guess would show an amount a hundred times too large or too small.
func (c Currency) Decimals() int {
	decimals, known := decimalsOf[c]
	if !known {
		panic(fmt.Sprintf("billing: the decimals of currency %q are not known", string(c)))
	}
	return decimals
}
