package statement

import (
	"fmt"
	"slices"

	"github.com/refract/refract/internal/billing"
)

// SignRule says how a file's signs differ from a bill's. Rules can be combined.
type SignRule string

const (
	// asWritten accepts unusual signs as they are, unless another rule changes them.
	asWritten SignRule = "as-written"
	// byKind says that refunds, chargebacks, fees and payouts are money out, and that a discount lessens its gross, whatever their signs.
	byKind SignRule = "by-kind"
	// negativeFees says that a fee is negative when the provider keeps it.
	negativeFees SignRule = "negative-fees"
	// refundedFees says that the fee of a refund is given back, whatever its sign.
	refundedFees SignRule = "refunded-fees"
)

// direction is the sign that a row's gross usually has. It is 0 if either is usual.
type direction int64

const (
	moneyIn  direction = 1
	moneyOut direction = -1
)

var kindDirections = map[billing.Kind]direction{"PAYMENT": moneyIn, "REFUND": moneyOut, "CHARGEBACK": moneyOut, "FEE": moneyOut, "PAYOUT": moneyOut}

// sign gives an amount this direction.
func (d direction) sign(amount int64) int64 { return int64(d) * max(amount, -amount) }

func (d direction) opposes(amount int64) bool { return int64(d)*amount < 0 }

func directionOf(amount int64) direction {
	if amount < 0 {
		return moneyOut
	}
	return moneyIn
}

func (r *record) follows(rule SignRule) bool { return slices.Contains(r.signs, rule) }

// applySigns turns the file's signs into a bill's, as far as the user has said how.
func (r *record) applySigns(bill *billing.Bill, usual direction) {
	if r.follows(byKind) {
		// A minus on a payment was put there on purpose, so it is not dropped.
		if r.unsigned = usual.opposes(bill.Gross) && bill.Kind != "PAYMENT"; r.unsigned {
			bill.Gross = -bill.Gross
		}
		bill.Discount = directionOf(bill.Gross).sign(bill.Discount)
	}
	if r.follows(negativeFees) {
		bill.Fee = -bill.Fee
	}
	if r.follows(refundedFees) && bill.Kind == "REFUND" {
		bill.Fee = directionOf(bill.Gross).sign(bill.Fee)
	}
}

// deriveFee computes the fee from the net, in a file without a column for fees.
func (r *record) deriveFee(bill *billing.Bill) {
	if r.holds(fee) || !r.has(net) {
		return
	}
	stated := r.amount(net)
	if r.unsigned {
		stated = directionOf(bill.Gross).sign(stated)
	}
	bill.Fee, r.stated.Fee = bill.Gross-bill.Discount-stated, true
}

// checkSigns refuses a sign that may mean a reversal, but more often means that the file has other rules.
func (r *record) checkSigns(bill billing.Bill, usual direction) {
	const ambiguous = "so the file's signs are ambiguous: give --signs %s if %s, or --signs " + string(asWritten) + " if %s"
	derived := !r.holds(fee) && bill.Fee != 0
	oddFee := bill.Fee < 0 && bill.Kind != "REFUND" && bill.Kind != "ADJUSTMENT"
	switch {
	case r.follows(asWritten):
	case usual.opposes(bill.Gross) && bill.Kind == "PAYMENT":
		r.fail(gross, fmt.Sprintf("is negative on a PAYMENT, so the file's signs are ambiguous: give --signs %s if the money went out", asWritten))
	case usual.opposes(bill.Gross):
		r.fail(gross, fmt.Sprintf("has an unusual sign for a %s, "+ambiguous, bill.Kind, byKind, "the kind tells which way the money went", "the sign does"))
	// A net that agrees confirms the fee and the discount. It says nothing of the gross, since a file may leave both unsigned.
	case r.has(net) && !derived:
	case directionOf(bill.Gross).opposes(bill.Discount):
		r.fail(discount, fmt.Sprintf("is not signed like its gross, "+ambiguous, byKind, "it lessens the gross", "it adds to it"))
	case derived && (oddFee || bill.Gross != 0 && int64(directionOf(bill.Gross))*bill.Net() <= 0):
		r.fail(net, fmt.Sprintf("leaves an unusual fee of %s: give --signs %s if that is the fee, or --ignore-column %s if this is not what the provider settles",
			r.currency.Money(bill.Fee).Amount, asWritten, shellWord(r.name[net])))
	case oddFee && r.follows(negativeFees):
		r.fail(fee, fmt.Sprintf("is positive on a %s, against --signs %s: add --signs %s if the fee was given back", bill.Kind, negativeFees, asWritten))
	case oddFee:
		r.fail(fee, fmt.Sprintf("is negative on a %s, "+ambiguous, bill.Kind, negativeFees, "the provider kept it", "it was given back"))
	}
}

// checkNet compares the file's net with the bill's.
func (r *record) checkNet(bill billing.Bill) {
	if !r.has(net) {
		return
	}
	stated := r.amount(net)
	if r.unsigned {
		stated = directionOf(bill.Net()).sign(stated)
	}
	if stated == bill.Net() {
		return
	}
	problem := "is not gross less fee, which is "
	if bill.Discount != 0 {
		problem = "is not gross less discount and fee, which is "
	}
	problem += string(r.currency.Money(bill.Net()).Amount)
	if r.layout.format == CSV && stated == bill.Net()+2*bill.Fee && !r.follows(negativeFees) {
		if r.unsigned {
			problem += fmt.Sprintf(": add --signs %s if a refund's fee is given back", refundedFees)
		} else {
			problem += fmt.Sprintf(": give --signs %s if a fee is negative when the provider keeps it", negativeFees)
		}
	}
	r.fail(net, problem)
}
