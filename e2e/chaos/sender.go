package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/e2e/chaos/history"
)

const (
	// coveredProvider sends completeness markers. The other provider never does.
	coveredProvider = "acme"
	// transactionLimit is also how long an abandoned transaction can hold up a partition.
	transactionLimit = 10 * time.Second
)

var firstHour = time.Date(2026, time.January, 31, 0, 0, 0, 0, time.UTC)

// sender is a trade system that writes to the ingest topics in Kafka transactions, for merchants of its own.
type sender struct {
	world     *world
	random    *rand.Rand
	merchants []string
	hours     int
	// sending is held while an hour is on its way.
	sending sync.Mutex
}

// sendHour commits an hour's bills and then its trades, each after a transaction of false records that it aborts.
func (s *sender) sendHour(ctx context.Context) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	hour := firstHour.Add(time.Duration(s.hours) * time.Hour)
	var bills, trades, falseRecords []object
	for _, merchant := range s.merchants {
		for n := range 2 + s.random.IntN(4) {
			m := s.drawMovement(merchant, fmt.Sprint("h", s.hours, "n", n), hour)
			if n > 0 && s.hours > 0 && s.random.IntN(6) == 0 { // a late pair, for an hour that may be closing just now
				m = s.agreeing(merchant, m.ID, hour.Add(-time.Duration(1+s.random.IntN(min(s.hours, 4)))*time.Hour))
				m.Transient = "MISSING_TRADE"
			}
			bills = append(bills, recordsOf(m, m.Bill)...)
			if m.Transient == "STATUS_MISMATCH" {
				trades = append(trades, recordsOf(m, history.Side{Kind: m.Trade.Kind, Status: "PENDING", Gross: m.Trade.Gross})...)
			}
			trades, falseRecords = append(trades, recordsOf(m, m.Trade)...), append(falseRecords, recordsOf(m, history.Side{Kind: "FEE", Status: "SUCCEEDED", Gross: "6.66"})...)
			history.Add(s.world.history, &s.world.history.Movements, m)
		}
		trades = append(trades, object{"merchantId": merchant, "provider": coveredProvider, "completeFrom": hour, "completeTo": hour.Add(time.Hour)})
	}
	s.hours++
	for _, step := range []struct {
		topic   string
		records []object
	}{{"bill-ingest", bills}, {"trade-ingest", trades}} {
		// If a commit goes unanswered, everything is sent again.
		if err := await(ctx, func() error { return s.transact(ctx, step.topic, falseRecords, step.records) }); err != nil {
			return fmt.Errorf("send to %s: %w", step.topic, err)
		}
	}
	return nil
}

func (s *sender) agreeing(merchant, id string, hour time.Time) history.Movement {
	side := history.Side{Kind: "PAYMENT", Status: "SUCCEEDED", Gross: fmt.Sprint(10+s.random.IntN(90), ".00")}
	return history.Movement{Merchant: merchant, Hour: hour.Format("2006-01-02T15:04:05.000Z"), ID: id, Bill: side, Trade: side, Covered: true}
}

func (s *sender) drawMovement(merchant, id string, hour time.Time) history.Movement {
	m := s.agreeing(merchant, id, hour)
	switch s.random.IntN(24) {
	case 0:
		m.Bill = history.Side{}
	case 1:
		m.Trade = history.Side{}
	case 2:
		m.Trade.Gross = "0.01"
	case 3:
		m.Trade.Kind = "CHARGEBACK"
	case 4:
		m.Trade.Status = "PENDING"
	case 5:
		m.Bill.Status, m.Trade = "FAILED", history.Side{}
	case 6:
		m.Trade, m.Covered = history.Side{}, false
	case 7, 8, 9, 10, 11, 12:
		m.Transient = "STATUS_MISMATCH"
	}
	return m
}

// recordsOf gives none for a side that is never sent.
func recordsOf(m history.Movement, side history.Side) []object {
	if side == (history.Side{}) {
		return nil
	}
	return []object{{
		"merchantId": m.Merchant, "tradeId": m.ID, "revision": 1, "kind": side.Kind, "status": side.Status, "gross": side.Gross, "currency": "USD",
		"tradeTime": m.Hour, "provider": map[bool]string{true: coveredProvider, false: "other"}[m.Covered],
	}}
}

// transact uses a new client each time, whose id aborts whatever the last one has left open.
func (s *sender) transact(ctx context.Context, topic string, aborted, committed []object) error {
	c := s.world.cluster
	ctx, cancel := context.WithTimeout(ctx, transactionLimit)
	defer cancel()
	client, err := kgo.NewClient(kgo.WithContext(ctx), kgo.SeedBrokers(strings.Split(c.Variables["REFRACT_KAFKA_BROKERS"], ",")...), kgo.DefaultProduceTopic(c.Name+"."+topic),
		kgo.TransactionalID(c.Name+"."+topic), kgo.TransactionTimeout(transactionLimit), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		return err
	}
	// Only a close fails the records that are buffered for a dead broker.
	context.AfterFunc(ctx, client.Close)
	send := func(objects []object, end kgo.TransactionEndTry) error {
		records := make([]*kgo.Record, len(objects))
		for i, o := range objects {
			value, _ := json.Marshal(o) // strings, numbers and times always encode
			records[i] = kgo.KeySliceRecord(fmt.Append(nil, o["merchantId"]), value)
		}
		if err := client.BeginTransaction(); err != nil {
			return err
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
		return client.EndTransaction(ctx, end)
	}
	if err := send(aborted, kgo.TryAbort); err != nil {
		return err
	}
	return send(committed, kgo.TryCommit)
}

// whileDrained runs work when the ingest topics hold nothing new, since only a sender could replace what a wipe took from them.
func (s *sender) whileDrained(ctx context.Context, work func() error) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	if err := await(ctx, func() error {
		output, err := s.world.cluster.Run(ctx, "status", "--json")
		if lags := gjson.GetBytes(output, "consumerLags.[ingest_bills,ingest_trades]").Raw; lags != "[0,0]" {
			return cmp.Or(err, fmt.Errorf("the ingest topics do not drain: %s", lags))
		}
		return nil
	}); err != nil {
		return err
	}
	return work()
}
