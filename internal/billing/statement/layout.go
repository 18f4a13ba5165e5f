package statement

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
)

// Format names a kind of statement file.
type Format string

// CSV is Refract's own format.
const CSV Format = "csv"

// layouts has CSV first, and then the providers by name.
var layouts []*layout

// register makes a format known to imports, their messages and the command's help.
func register(l layout) *layout {
	layouts = append(layouts, &l)
	slices.SortFunc(layouts, func(a, b *layout) int {
		return cmp.Or(cmp.Compare(a.provider, b.provider), cmp.Compare(a.title, b.title))
	})
	return &l
}

// Formats lists the values of Options.Format.
func Formats() []string {
	return slices.Compact(xslices.Map(layouts, func(l *layout) string { return string(l.format) }))
}

// chinaTime is not Asia/Shanghai, which once kept summer time.
var chinaTime = time.FixedZone("UTC+8", 8*60*60)

const yuan billing.Currency = "CNY"

// field is what a column means, whatever a format calls it.
type field int

const (
	tradeID field = iota
	orderID
	kind
	status
	gross
	fee
	net
	currency
	tradeTime
	counterparty
	description
	revision
	provider
	discount

	payoutID
	availableAt
	// paymentID is the payment that a row belongs to, whichever column gives the trade id.
	paymentID
	refundID
	refundGross
	// settled is the gross less the discount. Providers' totals add it up.
	settled
	refundSettled
	// profitShare is what the provider passes on to a third party, out of the merchant's money.
	profitShare
	// clockTime is the time of day, in a format whose tradeTime is a date alone. zoneName is the zone of one row.
	clockTime
	zoneName

	// ownField is the first of those that a format numbers for itself.
	ownField
	fieldCount = ownField + 12
)

var amountFields = []field{gross, fee, net, discount, refundGross, settled, refundSettled, profitShare}

// exportColumns name the fields up to paymentID, in their order. New ones go last, for programs that read the export by position.
var exportColumns = []string{
	"trade_id", "order_id", "kind", "status", "gross", "fee", "net", "currency", "trade_time", "counterparty", "description", "revision",
	"provider", "discount", "payout_id", "available_at", "payment_id",
}

// exportName is empty for a field that only providers have.
func (f field) exportName() string { return cellAt(exportColumns, int(f)) }

// layout declares a format.
type layout struct {
	format Format
	// title names the format in a message.
	title string
	// provider is empty for a format whose rows can be anyone's.
	provider string
	encoding string
	// zone is nil if the format has none of its own.
	zone *time.Location
	// namesRegions says that the zone on a row is an IANA name, if there is one of that spelling.
	namesRegions bool
	// currency is for a format without a column for it.
	currency billing.Currency

	// columns has each field's names. Of several in one header, the first listed is read.
	columns  [fieldCount][]string
	required []field
	// ownAmounts are those of its own fields that hold an amount.
	ownAmounts []field

	// bareQuotes says that the provider quotes nothing, so that a quote which
	// does not enclose a cell, as a spreadsheet's would, is part of the text.
	bareQuotes bool
	// marker is what the provider starts every cell with.
	marker string
	// unescape turns a cell into the text that it stands for.
	unescape func(string) string
	// prepare fills in, with record.set, the id or the gross of a row that has none as such.
	prepare func(*record)
	// complete finishes a bill that was filled from the columns as written.
	complete func(*record, *billing.Bill)
	// takesSigns reports whether --signs applies to a file. It is nil if the provider's signs are never in doubt.
	takesSigns func(*header) bool

	// kinds returns the kinds of trade that a file can hold, given those in its rows, and any reason why it holds no day in full.
	kinds func(h *header, seen map[billing.Kind]bool) (kinds []billing.Kind, noneBecause string)
	// period reads the span that the cells above the header state. It is zero if they state none.
	period func(titles []string, zone *time.Location) (billing.Span, error)

	totals []total
	// footer reports whether a row is part of the footer, and gives the totals
	// that it states, by label. above is the footer's previous row, if any.
	footer func(above, cells []string) (stated map[string]string, isFooter bool)
}

func (l *layout) amounts() []field { return slices.Concat(amountFields, l.ownAmounts) }

// rejoin repairs a row that has too many cells because unquoted text holds the delimiter.
// A piece without the marker belongs to the cell before.
func (l *layout) rejoin(cells []string, width int, delimiter string) []string {
	if l.marker == "" {
		return cells
	}
	surplus := filledWidth(cells) - width
	joined := cells[:1]
	for _, cell := range cells[1:] {
		if last := &joined[len(joined)-1]; surplus > 0 && l.marks(*last) && !l.marks(cell) {
			*last += delimiter + cell
			surplus--
		} else {
			joined = append(joined, cell)
		}
	}
	return joined
}

func (l *layout) marks(cell string) bool { return strings.HasPrefix(unquote(cell), l.marker) }
