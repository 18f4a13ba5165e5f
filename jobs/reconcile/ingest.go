package reconcile

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	billwriter "github.com/refract/refract/writers/bills"
)

// sent is a message of the topic: a marker, or else a trade.
type sent struct {
	billing.Trade
	marker *billing.Marker
	place  event.Place
	// index is its place in the batch.
	index int
}

func (s sent) merchant() billing.MerchantID {
	if s.marker != nil {
		return s.marker.MerchantID
	}
	return s.MerchantID
}

// Ingest takes a topic's trades and markers. Those of merchants whose database is down are left for later.
func (r Reconciler) Ingest(ctx context.Context, messages []event.Message) (err error) {
	refusals := event.Refusals{}
	var valid []sent
	for i, message := range messages {
		s := sent{place: message.Place, index: i}
		if s.marker, err = billing.DecodeMarker(message.Value); s.marker == nil {
			s.Trade, err = billing.DecodeTrade(message.Value)
		}
		if err != nil {
			refusals[i] = err
		} else {
			valid = append(valid, s)
		}
	}
	zones, err := billwriter.Zones(ctx, r.Main, xslices.Map(valid, sent.merchant))
	if err != nil {
		return err
	}
	outages, err := shard.Apart(ctx, r.Shards, lo.Filter(valid, func(s sent, _ int) bool { return zones[s.merchant()] != nil }), sent.merchant,
		func(some []sent) error { return r.take(ctx, some) })
	if err != nil {
		return err
	}
	for _, s := range valid {
		if merchant := s.merchant(); zones[merchant] == nil {
			refusals[s.index] = billwriter.ErrNoMerchant
		} else if outage := outages[merchant]; outage != nil {
			refusals[s.index] = event.Later{About: ident.Merchant.Format(merchant), Cause: outage}
		}
	}
	return refusals.OrNil()
}

// take stores the markers last, since each declares the trades before it complete.
func (r Reconciler) take(ctx context.Context, messages []sent) error {
	isMarker := lo.GroupBy(messages, func(s sent) bool { return s.marker != nil })
	from := origin{places: map[billing.Key]event.Place{}}
	for _, s := range isMarker[false] {
		from.places[s.Key] = s.place
	}
	if _, err := r.write(ctx, xslices.Map(isMarker[false], func(s sent) billing.Trade { return s.Trade }), from); err != nil {
		return err
	}
	for _, s := range isMarker[true] {
		if err := r.Cover(ctx, s.marker.MerchantID, s.marker.Coverage); err != nil {
			return err
		}
	}
	return nil
}
