// Package shed admits only the work that can finish in time, and refuses the rest before it has cost anything.
//
// Each kind of work has a lane. A lane runs as many operations at once as stay quick, and queues those that will get their turn soon
// enough. Turns go round by flow, which is a client, or a thing that many clients write to. So a flood waits behind itself.
//
// A library's adaptive limiter would do for the limit, but has one queue for all, and no bound on what one flow holds.
package shed

import (
	"container/list"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
)

var (
	inFlight = telemetry.Gauge("requests_in_flight", "Queries and mutations that are running, by their lane.", "lane")
	queued   = telemetry.Gauge("requests_queued", "Those that wait for their turn.", "lane")
	limits   = telemetry.Gauge("requests_limit", "How many may run at once.", "lane")
	refused  = telemetry.Counter("requests_refused_total", "Those that were refused as overloaded.", "lane")
)

// mostQueued bounds the memory of those who wait. A request counts its own flow twice, so one flow fills half of the queue at most.
const mostQueued = 2200

// overloadLasts is how long after a refusal a lane counts as overloaded.
const overloadLasts = 250 * time.Millisecond

// Lane limits one kind of work.
type Lane struct {
	mu    sync.Mutex
	load  Load
	limit limit
	// present counts the running and queued requests of each client and each target.
	present map[string]int
	flows   map[string]*flow
	// turns holds each flow that has a queue, the next first.
	turns    list.List
	hasQueue atomic.Bool

	inFlight, queued, limits prometheus.Gauge
	refused                  prometheus.Counter
}

// Load is a lane's state.
type Load struct {
	Lane        string    `json:"lane"`
	Running     int       `json:"running"`
	Queued      int       `json:"queued"`
	Limit       int       `json:"limit"`
	Refused     int64     `json:"refused"`
	LastRefusal time.Time `json:"lastRefusal,omitzero"`
}

// Request is an operation that wants to run.
type Request struct {
	Client string
	// Target is what it writes to, or empty.
	Target string
	// Patience is how long it may wait for its turn.
	Patience time.Duration
}

type flow struct {
	name    string
	running int
	// queue holds a channel for each request, which is closed at its turn.
	queue list.List
	turn  *list.Element
}

// NewLane takes the limit to begin with, the highest, and the median time to stay below.
func NewLane(name string, first, most int, aim time.Duration) *Lane {
	l := &Lane{load: Load{Lane: name}, limit: limit{current: min(first, most), most: most, aim: aim}, present: map[string]int{}, flows: map[string]*flow{}}
	l.inFlight, l.queued, l.limits, l.refused = inFlight.WithLabelValues(name), queued.WithLabelValues(name), limits.WithLabelValues(name), refused.WithLabelValues(name)
	l.count(0, 0)
	return l
}

func (l *Lane) Load() Load {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load
}

// HasQueue takes no lock, so every request can afford to ask.
func (l *Lane) HasQueue() bool { return l.hasQueue.Load() }

// Check refuses a request that would not get its turn in time.
func (l *Lane) Check(r Request) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.flowOf(r)
	if l.hasRoomFor(f) {
		return nil
	}
	ahead, patience := l.turnsBefore(f), r.Patience
	if ahead > l.limit.current && time.Since(l.load.LastRefusal) < overloadLasts {
		patience /= 8 // a long queue helps with a burst, but under a lasting overload it only costs memory and time
	}
	if l.limit.perTurn*time.Duration(ahead) > patience || l.load.Queued+f.queue.Len() >= mostQueued {
		return l.refuse(r)
	}
	return nil
}

// Enter waits for a request's turn, and refuses it if that does not come in time. Otherwise leave must be called.
// One that did not run after all says nothing about how long the lane's work takes.
func (l *Lane) Enter(ctx context.Context, r Request) (leave func(hasRun bool), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f := l.flowOf(r)
	l.flows[f.name] = f
	l.attend(r, 1)
	if l.hasRoomFor(f) {
		l.start(f)
	} else if !l.await(ctx, f, r.Patience) {
		if l.forget(r, f); errors.Is(ctx.Err(), context.Canceled) { // a client that hangs up is no sign of overload
			return nil, ctx.Err()
		}
		return nil, l.refuse(r)
	}
	began := time.Now()
	return func(hasRun bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		f.running--
		if hasRun {
			l.limit.observe(time.Since(began), l.load)
		}
		l.count(-1, 0)
		l.giveTurns()
		l.forget(r, f)
	}, nil
}

// flowOf blames the target only if most of its requests are other clients'. So one client's flood does not hold up others who write there.
func (l *Lane) flowOf(r Request) *flow {
	name := r.Client
	if r.Target != "" && l.present[r.Target] > 2*l.present[r.Client] {
		name = r.Target
	}
	if f := l.flows[name]; f != nil {
		return f
	}
	return &flow{name: name}
}

func (l *Lane) hasRoomFor(f *flow) bool {
	return l.load.Running < l.limit.current && f.running < l.limit.share()
}

// turnsBefore is for a new request. Before it, each flow has as many turns as its own flow needs, unless its queue is shorter.
func (l *Lane) turnsBefore(f *flow) int { return min(l.load.Queued, (f.queue.Len()+1)*l.turns.Len()) }

// await gives up the lock while it waits.
func (l *Lane) await(ctx context.Context, f *flow, patience time.Duration) (started bool) {
	turn := make(chan struct{})
	place := f.queue.PushBack(turn)
	if f.turn == nil {
		f.turn = l.turns.PushBack(f)
	}
	l.count(0, 1)
	l.mu.Unlock()
	select {
	case <-turn:
	case <-ctx.Done():
	case <-time.After(patience):
	}
	l.mu.Lock()
	select {
	case <-turn:
		return true
	default:
		l.dequeue(f, place)
		return false
	}
}

func (l *Lane) giveTurns() {
	for turn := l.turns.Front(); turn != nil && l.load.Running < l.limit.current; {
		f := turn.Value.(*flow)
		if !l.hasRoomFor(f) {
			turn = turn.Next()
			continue
		}
		l.turns.MoveToBack(turn)
		close(l.dequeue(f, f.queue.Front()))
		l.start(f)
		turn = l.turns.Front()
	}
}

func (l *Lane) dequeue(f *flow, place *list.Element) chan struct{} {
	turn := f.queue.Remove(place).(chan struct{})
	if f.queue.Len() == 0 {
		l.turns.Remove(f.turn)
		f.turn = nil
	}
	l.count(0, -1)
	return turn
}

func (l *Lane) start(f *flow) {
	f.running++
	l.count(1, 0)
}

func (l *Lane) attend(r Request, change int) {
	for _, name := range [...]string{r.Client, r.Target} {
		if l.present[name] += change; l.present[name] == 0 {
			delete(l.present, name)
		}
	}
}

func (l *Lane) forget(r Request, f *flow) {
	if l.attend(r, -1); f.running == 0 && f.queue.Len() == 0 {
		delete(l.flows, f.name)
	}
}

func (l *Lane) count(moreRunning, moreQueued int) {
	l.load.Running, l.load.Queued, l.load.Limit = l.load.Running+moreRunning, l.load.Queued+moreQueued, l.limit.current
	l.limit.peak, l.limit.hadQueue = max(l.limit.peak, l.load.Running), l.limit.hadQueue || l.load.Queued > 0
	l.hasQueue.Store(l.load.Queued > 0)
	l.inFlight.Add(float64(moreRunning))
	l.queued.Add(float64(moreQueued))
	l.limits.Set(float64(l.limit.current))
}

// refuse names a random time to come back, so that those who were refused together do not return together.
func (l *Lane) refuse(r Request) error {
	l.load.Refused, l.load.LastRefusal = l.load.Refused+1, time.Now()
	l.refused.Inc()
	return fault.Busy(r.Patience/2 + rand.N(r.Patience/2+1))
}
