package relay

import (
	"context"
	"maps"
	"sync"

	"github.com/samber/lo"
	"github.com/twmb/franz-go/pkg/kgo"
)

// assignments tracks which partitions a client holds. One can move to another worker while a batch waits out an outage.
// The broker would still accept that batch's offset, which would undo the other worker's progress.
type assignments struct {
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

func (o *assignments) options() []kgo.Opt {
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

func (o *assignments) current() terms {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.terms)
}

// commit skips the partitions that were reassigned since they were read, and blocks a reassignment meanwhile.
func (o *assignments) commit(ctx context.Context, client *kgo.Client, records []*kgo.Record, read terms) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return client.CommitRecords(ctx, lo.Filter(records, func(record *kgo.Record, _ int) bool {
		from := partition{record.Topic, record.Partition}
		return read[from] != 0 && read[from] == o.terms[from]
	})...)
}
