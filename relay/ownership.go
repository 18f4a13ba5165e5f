package relay

import (
	"context"
	"maps"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/refract/refract/internal/each"
)

// ownership follows which partitions are a client's. One can pass to another worker while a batch waits
// out an outage. The broker would accept that batch's offset, and so undo the new owner's progress.
type ownership struct {
	mu sync.Mutex
	// terms numbers each assignment, since a partition can also leave and come back.
	terms terms
	last  int
}

type terms map[partition]int

type partition struct {
	topic  string
	number int32
}

func (o *ownership) options() []kgo.Opt {
	follow := func(gained bool) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.last++
			for topic, numbers := range topics {
				for _, number := range numbers {
					if delete(o.terms, partition{topic, number}); gained {
						o.terms[partition{topic, number}] = o.last
					}
				}
			}
		}
	}
	return []kgo.Opt{kgo.OnPartitionsAssigned(follow(true)), kgo.OnPartitionsRevoked(follow(false)), kgo.OnPartitionsLost(follow(false))}
}

func (o *ownership) current() terms {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.terms)
}

// commit leaves out the partitions that have changed hands since they were read, and lets none do so meanwhile.
func (o *ownership) commit(ctx context.Context, client *kgo.Client, records []*kgo.Record, read terms) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return client.CommitRecords(ctx, each.Where(records, func(record *kgo.Record) bool {
		from := partition{record.Topic, record.Partition}
		return read[from] != 0 && read[from] == o.terms[from]
	})...)
}
