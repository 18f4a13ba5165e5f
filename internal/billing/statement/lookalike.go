package statement

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/text"
)

// The patterns match the output of headerWords.
const (
	// rowWords are the prefixes after which a header still describes the row: "transaction type" does, and "card type" does not.
	rowWords = `(?:(?:transaction|trans|txn|tx|trade|payment|bill|order|record|entry|event|operation|reporting|balance|activity|movement|settlement|` +
		`booking|transaktions|buchungs) ?)`
	ofTheRow = `^` + rowWords + `*`
	// ofAnAmount matches the end of an amount's header. Three letters there are a currency.
	ofAnAmount = `(?: ?(?:amount|value|total|applied|given|proceeds|betrag))?(?: [a-z]{3})?$`

	// A fee may be the end of a longer word, but not of "coffee".
	feeWords = `(?:^|[^f])fees?(?:amount)?\b|gebue?hr(?:en)?\b|\b(?:commissions?|charges|mdr|entgelte?|frais|comm?iss?ion(?:es|i)?|tarifas?|taxas?)\b|` +
		`\b(?:processing|transaction|payment|gateway|bank) ?(?:costs?|charge)\b|手续费|手續費|服务费|佣金|手数料|수수료|комисси`
	netWords  = `^(?:total |amount |payout )?` + rowWords + `*net(?:to)?(?: settlement| settled| payout)?` + ofAnAmount + `|净额|淨額`
	kindWords = ofTheRow + `(?:types?|kinds?|category|direction|operation|debit credit|credit debit|dr cr|typ|tipo|art|тип)(?: of ` + rowWords + `)?$|` +
		`^(?:交易|业务|收支)?(?:类型|种类)$|^收 支$`
	statusWords   = `status\b|` + ofTheRow + `(?:state|result|outcome|statut|etat|estado|stato)$|状态|狀態|статус`
	discountWords = `^(?:[a-z]+ )?(?:discounts?|coupons? (?:amount|value)|rabatt|remise|descuento)` + ofAnAmount + `|^(?:商家优惠|优惠金额|折扣金额)`
)

// lookalikes are the fields whose default would misstate money, if the file had them under another name.
var lookalikes = []struct {
	field   field
	pattern *regexp.Regexp
	// values identify the field's column, whatever its header.
	values []string
}{
	{fee, regexp.MustCompile(feeWords), nil},
	{net, regexp.MustCompile(netWords), nil},
	{discount, regexp.MustCompile(discountWords), nil},
	{kind, regexp.MustCompile(kindWords), xslices.Map(billing.Kinds, func(k billing.Kind) string { return string(k) })},
	{status, regexp.MustCompile(statusWords), []string{"PENDING", "SUCCEEDED", "FAILED", "CANCELED", "CANCELLED"}},
}

var (
	zoneLookalike = regexp.MustCompile(`time ?zone|\btz\b|utc offset|时区`)
	timeLookalike = regexp.MustCompile(`^(?:created |local |utc |gmt )?` + rowWords + `*(?:time|time of day|uhrzeit|zeit|heure|hora)(?: [a-z]{3}| local)?$|^(?:交易)?时间$`)
	// aboutAField matches a header that describes a field without holding it, such as "fee rate".
	aboutAField = regexp.MustCompile(`%|率|\b(?:rate|percent|percentage|pct|currency|id|date|time|description|reason)\b|\bat(?: utc)?$`)
	camelHump   = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	// statedRate is in "Fee (2.9%)", which holds amounts, unlike "Fee %".
	statedRate = regexp.MustCompile(`\d *%`)
)

func (h *header) checkLookalikes(rows iter.Seq[[]string]) error {
	var doubts []error
	var codes [][]string
	if !h.holds(kind) || !h.holds(status) {
		codes = h.unclaimedCodes(rows)
	}
	for _, like := range lookalikes {
		// A net only matters for the fee that it gives.
		if h.holds(like.field) || like.field == net && h.holds(fee) {
			continue
		}
		for i, name := range h.unclaimed {
			words := headerWords(name)
			if like.pattern.MatchString(words) && !aboutAField.MatchString(like.pattern.ReplaceAllString(words, "")) ||
				slices.ContainsFunc(like.values, func(value string) bool { return slices.Contains(codes[i], value) }) {
				field := like.field.exportName()
				doubts = append(doubts, fmt.Errorf("line %d: the header lacks %s, and its column %q looks like it: read that with --column %s, or leave it out with --ignore-column %s",
					h.line, field, name, shellWord(field+"="+name), shellWord(name)))
				break
			}
		}
	}
	return errors.Join(doubts...)
}

// maxCodes is more distinct values than a column of kinds or statuses has.
const maxCodes = 12

// unclaimedCodes has the values of each unclaimed column in upper case, if they are a few single words. Names and notes are not.
func (h *header) unclaimedCodes(rows iter.Seq[[]string]) [][]string {
	codes, isText := make([][]string, len(h.unclaimed)), make([]bool, len(h.unclaimed))
	for cells := range rows {
		if !slices.Contains(isText, false) {
			break
		}
		for i, index := range h.unclaimedIndex {
			switch value := strings.ToUpper(bare(cellAt(cells, index))); {
			case isText[i] || value == "" || slices.Contains(codes[i], value):
			case len(codes[i]) == maxCodes || strings.Contains(value, " "):
				codes[i], isText[i] = nil, true
			default:
				codes[i] = append(codes[i], value)
			}
		}
	}
	return codes
}

// unclaimedLike returns the first unclaimed column that matches, if any.
func (h *header) unclaimedLike(pattern *regexp.Regexp) string {
	return cellAt(h.unclaimed, slices.IndexFunc(h.unclaimed, func(name string) bool { return pattern.MatchString(headerWords(name)) }))
}

// headerWords spells "processingFee (USD)" as "processing fee usd".
func headerWords(name string) string {
	folded := statedRate.ReplaceAllString(text.Fold(camelHump.ReplaceAllString(name, "$1 $2")), "")
	return strings.Join(strings.FieldsFunc(folded, func(r rune) bool { return !unicode.IsLetter(r) && r != '%' }), " ")
}

// shellWord quotes a flag's value if it could not be pasted into a shell as it is.
func shellWord(value string) string {
	if !strings.ContainsFunc(value, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-=.", r)
	}) {
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
}
