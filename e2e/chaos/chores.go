package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/loop"
)

// A chore is an operator's long command. It runs on through later episodes, and is run again until it succeeds.
type chore struct {
	done chan struct{}
	err  error
}

func (s *schedule) rebuild(ctx context.Context) fault {
	projection := pick(s.random, "post_cards", "user_cards", "inbox", "favorites", "bills", "post_search", "feed_features", "feed_pools")
	return s.chore(ctx, "rebuild a projection", "rebuild", func() ([]string, error) { return []string{"rebuild", projection}, nil })
}

// move promotes a merchant, or takes a shard that holds bills to the other database.
func (s *schedule) move(ctx context.Context) fault {
	promote, which := s.random.IntN(3) == 0, s.random.IntN(1000)
	return s.chore(ctx, "move a shard or promote a merchant", "move", func() ([]string, error) {
		if promote && len(s.world.unpromoted) > 0 {
			merchant := s.world.unpromoted[0]
			s.world.unpromoted = s.world.unpromoted[1:]
			return []string{"shards", "promote", merchant}, nil
		}
		census, err := s.cluster.Run(ctx, "shards", "list", "--json")
		shards := gjson.GetBytes(census, "shards.#(bills>0)#").Array()
		if err != nil || len(shards) == 0 {
			return nil, fmt.Errorf("find a shard to move: %w", err)
		}
		shard := shards[which%len(shards)]
		return []string{"shards", "move", shard.Get("shard").String(), map[string]string{"bills-1": "bills-2", "bills-2": "bills-1"}[shard.Get("database").Str]}, nil
	})
}

// chore starts after the previous one of its kind. Its first run is killed after a moment, unless it is done by then.
func (s *schedule) chore(ctx context.Context, name, kind string, choose func() ([]string, error)) fault {
	killAfter := time.Duration(100+s.random.IntN(2000)) * time.Millisecond
	return fault{name, kind, upset, func() error {
		last, next := s.chores[kind], &chore{done: make(chan struct{})}
		s.chores[kind] = next
		go func() {
			defer close(next.done)
			var args []string
			next.err = cmp.Or(last.wait(), await(ctx, func() (err error) {
				args, err = choose()
				return err
			}))
			if next.err != nil {
				return
			}
			doomed, cancel := context.WithTimeout(ctx, killAfter)
			defer cancel()
			if _, err := s.cluster.Run(doomed, args...); err != nil {
				s.note("%v", err)
				next.err = s.retry(ctx, args...)
			}
		}()
		return nil
	}, nothing}
}

func (c *chore) wait() error {
	if c == nil {
		return nil
	}
	<-c.done
	return c.err
}

func (s *schedule) finishChores() error {
	return cmp.Or(s.chores["rebuild"].wait(), s.chores["move"].wait())
}

func (s *schedule) retry(ctx context.Context, args ...string) error {
	return await(ctx, func() error {
		_, err := s.cluster.Run(ctx, args...)
		if err != nil {
			s.note("%v", err)
			loop.Pause(ctx, time.Second)
		}
		return err
	})
}
