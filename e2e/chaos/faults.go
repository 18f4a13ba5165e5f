package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/deploy"
)

// class is the kind of fault that a recovery time is reported under. An episode counts under its highest.
type class int

const (
	brokenLink class = iota
	outage
	upset
	loss
	rollback
)

var recoveries = map[class]string{
	brokenLink: "a link's return", outage: "a store's return", upset: "a restart, a chore or disorder, perhaps with an outage", loss: "a wipe",
	rollback: "a restore",
}

type fault struct {
	name string
	// No two faults at once have the same target.
	target      string
	class       class
	begin, undo func() error
}

func (f fault) String() string { return f.name + " (" + f.target + ")" }

func nothing() error { return nil }

func (s *schedule) drill(ctx context.Context, action, store string) func() error {
	return func() error { return devstack.Drill(ctx, s.cluster.dir, action, store) }
}

func (s *schedule) drawFault(ctx context.Context) fault {
	c := s.cluster
	store := pick(s.random, linked...)
	switch n := s.random.IntN(100); {
	case n < 14:
		return s.freezeStore(ctx, store)
	case n < 28 && (store != "search" || n < 17): // which is slow to start
		return fault{"kill a store", store, outage, s.drill(ctx, "kill", store), s.drill(ctx, "start", store)}
	case n < 50:
		return s.linkFault(pick(s.random, c.processes()...), pick(s.random, linked...))
	case n < 66:
		return s.processFault(pick(s.random, c.processes()...))
	case n < 71:
		return fault{"flush Redis", "redis", loss, func() error { return c.flushRedis(ctx) }, nothing}
	case n < 80:
		return fault{"repeat and reorder events", "outboxes", upset, func() error { return c.shuffleEvents(ctx) }, nothing}
	case n < 82:
		return fault{"wipe MongoDB", "mongo", loss, s.drill(ctx, "wipe", "mongo"), nothing}
	case n < 84:
		return fault{"wipe the indexes", "search", loss, func() error { return c.dropIndexes(ctx) }, nothing}
	case n < 86:
		return fault{"wipe Kafka", "kafka", loss, func() error { return s.world.sender.whileDrained(ctx, s.drill(ctx, "wipe", "kafka")) }, nothing}
	case n < 92:
		return s.rebuild(ctx)
	default:
		return s.move(ctx)
	}
}

func (s *schedule) freezeStore(ctx context.Context, store string) fault {
	return fault{"freeze a store", store, outage, s.drill(ctx, "freeze", store), s.drill(ctx, "start", store)}
}

func (s *schedule) processFault(p *process) fault {
	return pick(s.random, fault{"kill " + p.role, p.name, upset, p.Kill, p.Start}, fault{"freeze " + p.role, p.name, upset, p.freeze, p.thaw})
}

// linkFault cuts off one process from a store that the others still reach.
func (s *schedule) linkFault(p *process, store string) fault {
	link, delay := p.links[store], time.Duration(20+s.random.IntN(400))*time.Millisecond
	with := func(name string, begin func(*testenv.Proxy) error) fault {
		return fault{name, p.name + " to " + store, brokenLink, func() error { return begin(link) }, link.Restore}
	}
	return pick(s.random, with("cut a link", (*testenv.Proxy).Stop), with("silence a link", (*testenv.Proxy).Freeze),
		with("slow a link", func(link *testenv.Proxy) error { return link.Slow(delay) }))
}

func (c *cluster) flushRedis(ctx context.Context) error {
	client := redis.NewClient(&redis.Options{Addr: c.Stores["redis"].Host})
	return errors.Join(client.FlushAll(ctx).Err(), client.Close())
}

// shuffleEvents makes the relays resend old events and delay pending ones, each by a random time.
func (c *cluster) shuffleEvents(ctx context.Context) error {
	for _, database := range deploy.Databases {
		if err := c.SQL(ctx, database, `UPDATE outbox SET sent_at = NULL, leased_until = now() + random() * interval '3 seconds'
			WHERE id IN (SELECT id FROM outbox ORDER BY sent_at IS NULL DESC, random() LIMIT 300 FOR UPDATE SKIP LOCKED)`); err != nil {
			return fmt.Errorf("in %s: %w", database, err)
		}
	}
	return nil
}
