package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/refract/refract/e2e/chaos/history"
)

// anchor is the word of each person's first post, which never changes.
const anchor = "anchor"

// person acts on one goroutine, and subscribes on another.
type person struct {
	caller
	handle, id string
	random     *rand.Rand
	sequence   int
	own        []ownPost
	bills      []history.BillWrite
	// cursor is that of the last delta received.
	cursor atomic.Value
	// lost is why a post's fate is unknown, which leaves the history unfit to judge.
	lost error
}

type ownPost struct{ id, mention string }

func (p *person) unique() string {
	p.sequence++
	return fmt.Sprintf("%sx%d", p.handle, p.sequence)
}

func (p *person) topic() string { return fmt.Sprint("topic", p.random.IntN(topics)) }

const topics = 6

func (p *person) chance(percent int) bool { return p.random.IntN(100) < percent }

func (p *person) audience() string {
	return pick(p.random, "PUBLIC", "PUBLIC", "PUBLIC", "PUBLIC", "FOLLOWERS", "FOLLOWERS", "PRIVATE")
}

// recent favours the last few, so that reads meet the writes that have just been made.
func recent[T any](random *rand.Rand, all []T) T {
	return all[max(0, len(all)-1-int(random.ExpFloat64()*float64(pick(random, 3, 3, 30))))]
}

func (p *person) somePost() string {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	return recent(p.random, p.world.posts)
}

func (p *person) someone() *person {
	for {
		if other := pick(p.random, p.world.people...); other != p {
			return other
		}
	}
}

func (p *person) act(ctx context.Context) error {
	switch n := p.random.IntN(100); {
	case n < 5 || len(p.own) == 0:
		return p.create(ctx, p.topic(), p.audience(), pick(p.random, nil, nil, p.someone()))
	case n < 11:
		return p.change(ctx, recent(p.random, p.own))
	case n < 23:
		post := p.somePost()
		return p.toggle(ctx, history.Fact{Kind: history.Likes, A: p.handle, B: post}, 75, `setLiked(postId: $id, liked: %t)`, post)
	case n < 27:
		post, saved := p.somePost(), p.chance(60)
		field := map[bool]string{true: "addFavorite", false: "removeFavorite"}[saved]
		return p.write(ctx, history.Fact{Kind: history.Saved, A: p.handle, B: post}, history.YesIf(saved), field+`(postId: $id)`, post, "")
	case n < 31:
		other := p.someone()
		return p.toggle(ctx, history.Fact{Kind: history.Follows, A: p.handle, B: other.handle}, 80, `setFollowing(userId: $id, following: %t)`, other.id)
	case n < 33: // only some pairs, since a block withdraws the notifications that the judge would count
		other := p.world.people[(slices.Index(p.world.people, p)+1+p.random.IntN(2))%population]
		return p.toggle(ctx, history.Fact{Kind: history.Blocks, A: p.handle, B: other.handle}, 40, `setBlocked(userId: $id, blocked: %t)`, other.id)
	case n < 39:
		return p.record(ctx, p.someBill(), p.someBill())
	default:
		return p.read(ctx)
	}
}

// create retries under one idempotency key until it knows the post's id.
func (p *person) create(ctx context.Context, word, audience string, mentioned *person) error {
	key, post, creation := p.unique(), ownPost{}, history.Creation{Author: p.handle}
	if mentioned != nil {
		post.mention, creation.Mentioned = " @"+mentioned.handle, mentioned.handle
	}
	text := word + " " + key + post.mention
	a := p.insist(ctx, `mutation($text: String!, $audience: Visibility, $key: String) {
		createPost(input: {text: $text, visibility: $audience}, idempotencyKey: $key) { post { id } } }`, object{"text": text, "audience": audience, "key": key})
	if a.err != nil {
		p.lost = fmt.Errorf("%s could not post: %w", p.handle, a.err)
		return p.lost
	}
	post.id = a.data.Get("post.id").Str
	creation.Span, creation.Post = a.Span, post.id
	h := p.world.history
	history.Add(h, &h.Creations, creation)
	for kind, value := range map[history.Kind]string{history.Text: text, history.Audience: audience} {
		history.Add(h, &h.Writes, history.Write{Span: a.Span, Fact: history.Fact{Kind: kind, A: post.id}, Value: value, Acknowledged: true})
	}
	p.own = append(p.own, post)
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.world.posts = append(p.world.posts, post.id)
	return nil
}

func (p *person) change(ctx context.Context, post ownPost) error {
	switch n := p.random.IntN(10); {
	case n < 5:
		text := p.topic() + " " + p.unique() + post.mention
		return p.write(ctx, history.Fact{Kind: history.Text, A: post.id}, text, `updatePost(input: {id: $id, text: $text})`, post.id, text)
	case n < 7:
		audience := p.audience()
		return p.write(ctx, history.Fact{Kind: history.Audience, A: post.id}, audience, `updatePost(input: {id: $id, visibility: `+audience+`})`, post.id, "")
	case n < 8:
		return p.write(ctx, history.Fact{Kind: history.Trashed, A: post.id}, history.Yes, `deletePost(id: $id)`, post.id, "")
	default:
		return p.write(ctx, history.Fact{Kind: history.Trashed, A: post.id}, history.No, `restorePost(id: $id)`, post.id, "")
	}
}

func (p *person) toggle(ctx context.Context, fact history.Fact, percent int, field, id string) error {
	on := p.chance(percent)
	return p.write(ctx, fact, history.YesIf(on), fmt.Sprintf(field, on), id, "")
}

// write tries twice, and then leaves its fate open, as a user who gives up would.
func (p *person) write(ctx context.Context, fact history.Fact, value, field, id, text string) (err error) {
	variables := "$id: ID!"
	if text != "" {
		variables += ", $text: String"
	}
	for range 2 {
		a := p.ask(ctx, "mutation("+variables+") { "+field+" { __typename } }", object{"id": id, "text": text})
		if a.refused {
			return nil
		}
		history.Add(p.world.history, &p.world.history.Writes, history.Write{Span: a.Span, Fact: fact, Value: value, Acknowledged: a.err == nil})
		if err = a.err; err == nil {
			break
		}
	}
	return err
}

func (p *person) newBill(merchant string) history.BillWrite {
	p.bills = append(p.bills, history.BillWrite{Merchant: merchant, Bill: history.Bill{Trade: p.unique(), Currency: pick(p.random, "USD", "JPY"), Revision: 1}})
	return p.bills[len(p.bills)-1]
}

// someBill is new, or any of a recent one's first revisions, in no order.
func (p *person) someBill() history.BillWrite {
	if len(p.bills) == 0 || p.chance(50) {
		return p.newBill(pick(p.random, p.world.merchants...))
	}
	bill := recent(p.random, p.bills)
	bill.Revision += p.random.IntN(5)
	return bill
}

// record derives each bill from its trade id and revision. Ten of them add up to more than a float holds exactly.
func (p *person) record(ctx context.Context, bills ...history.BillWrite) error {
	inputs := make([]object, len(bills))
	for i, bill := range bills {
		n, _ := strconv.Atoi(strings.TrimPrefix(bill.Trade, p.handle+"x"))
		bills[i].Amount = fmt.Sprintf(map[string]string{"USD": "999999%07d.%02d", "JPY": "999999%07d%02d"}[bill.Currency], n, bill.Revision)
		inputs[i] = object{
			"merchantId": bill.Merchant, "tradeId": bill.Trade, "revision": bill.Revision, "kind": "PAYMENT", "status": "SUCCEEDED", "description": bill.Trade + ".",
			"gross": bills[i].Amount, "currency": bill.Currency, "tradeTime": time.Date(2026, time.Month(1+n%3), 1, 0, 0, n, 0, time.UTC),
		}
	}
	a := p.ask(ctx, `mutation($bills: [BillInput!]!) { recordBills(bills: $bills) { results { outcome message } } }`, object{"bills": inputs})
	err, h := a.err, p.world.history
	for i, bill := range bills {
		result := a.data.Get(fmt.Sprint("results.", i))
		outcome := result.Get("outcome").Str
		if outcome == "REJECTED" {
			history.Add(h, &h.Failures, history.Failure{Span: a.Span, Code: outcome, Message: result.Raw})
		}
		if bill.Span, bill.Acknowledged = a.Span, outcome == "APPLIED" || outcome == "STALE_IGNORED"; !bill.Acknowledged {
			err = cmp.Or(err, fmt.Errorf("a bill was not recorded: %s", result.Raw))
		}
		history.Add(h, &h.BillWrites, bill)
	}
	return err
}
