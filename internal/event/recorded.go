package event

import (
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
)

// tradesInEvent keeps an event below the size of a Kafka message, whatever its ids hold.
const tradesInEvent = 1000

// Recorded is the data of BillsRecorded and TradesRecorded.
type Recorded struct {
	Trades []Trade `json:"trades"`
	// Hours are the UTC hours whose content changed.
	Hours []time.Time `json:"hours"`
	// Payouts are the ids of those whose bills changed.
	Payouts []string `json:"payoutIds,omitempty"`
}

type Trade struct {
	ID string `json:"tradeId"`
	// Revision is the bill's. An upstream trade has none.
	Revision int `json:"revision"`
}

// Change is one bill or upstream trade that was written.
type Change struct {
	billing.Key
	Revision int
	// Times are its trade time, and any that it had before.
	Times []time.Time
	// Payouts are its payout id and the one that it had, or empty.
	Payouts [2]string
}

// Record makes one event for each merchant, not for each trade, so the events have no version.
func (t Topic) Record(name Name, changes []Change) (events []Event) {
	for merchant, changes := range lo.GroupBy(changes, func(c Change) billing.MerchantID { return c.MerchantID }) {
		size := tradesInEvent
		if slices.ContainsFunc(changes, func(c Change) bool { return c.Payouts != [2]string{} }) {
			size /= 3 // each can bring two more ids
		}
		for chunk := range slices.Chunk(changes, size) {
			var data Recorded
			for _, c := range chunk {
				data.Trades, data.Hours = append(data.Trades, Trade{c.TradeID, c.Revision}), append(data.Hours, xslices.Map(c.Times, hourOf)...)
				data.Payouts = append(data.Payouts, c.Payouts[:]...)
			}
			data.Payouts = lo.Uniq(lo.Compact(data.Payouts))
			slices.SortFunc(data.Hours, time.Time.Compare)
			data.Hours = slices.CompactFunc(data.Hours, time.Time.Equal)
			events = append(events, t.New(name, ident.Merchant.Format(merchant), 0).With(data))
		}
	}
	return events
}

func hourOf(t time.Time) time.Time { return t.Truncate(time.Hour) }

// Recorded decodes an event that Record made.
func (e Event) Recorded() (merchant billing.MerchantID, data Recorded, err error) {
	if merchant, err = e.Aggregate(ident.Merchant); err != nil {
		return 0, data, err
	}
	if err := e.Decode(&data); err != nil {
		return 0, data, err
	}
	for _, trade := range data.Trades {
		if err := billing.CheckID("tradeId", trade.ID); err != nil {
			return 0, data, Bad("%w", err)
		}
	}
	for _, payout := range data.Payouts {
		if err := billing.CheckID("payoutIds", payout); err != nil {
			return 0, data, Bad("%w", err)
		}
	}
	for _, hour := range data.Hours {
		if err := billing.CheckTime("hours", hour); err != nil {
			return 0, data, Bad("%w", err)
		}
	}
	return merchant, data, nil
}

// Keys names the trades.
func (r Recorded) Keys(merchant billing.MerchantID) []billing.Key {
	return xslices.Map(r.Trades, func(trade Trade) billing.Key { return billing.Key{MerchantID: merchant, TradeID: trade.ID} })
}
