package billing

import (
	"time"

	"github.com/refract/refract/internal/ident"
)

// Window is one merchant's UTC hour. Both fit into one number, so that a notification can point at it.
type Window int64

// hourBits hold the hours from 1970 to 2999.
const hourBits = 24

// CloseAfter is how long a window stays open past its end, for late bills and trades.
const CloseAfter = 5 * time.Minute

// WindowAt returns the window that an instant falls in.
func WindowAt(merchant MerchantID, t time.Time) Window {
	return Window(merchant<<hourBits | t.Unix()/3600)
}

// ParseWindow undoes GlobalID. A malformed id gives a window of no merchant.
func ParseWindow(id string) Window { return Window(ident.Reconciliation.Parse(id)) }

func (w Window) GlobalID() string       { return ident.Reconciliation.Format(int64(w)) }
func (w Window) MerchantID() MerchantID { return int64(w) >> hourBits }
func (w Window) Start() time.Time       { return time.Unix(int64(w)&(1<<hourBits-1)*3600, 0).UTC() }
func (w Window) End() time.Time         { return w.Start().Add(time.Hour) }

type WindowStatus string

const (
	Matched    WindowStatus = "MATCHED"
	Mismatched WindowStatus = "MISMATCHED"
	Incomplete WindowStatus = "INCOMPLETE"
)

// WindowTotal is the succeeded gross of each side, in one currency.
type WindowTotal struct{ Bills, Trades Money }
