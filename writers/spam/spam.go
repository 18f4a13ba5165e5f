// Package spam limits how much one person may post, follow and report. Each limit lies above what a busy person does.
package spam

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/cache"
)

// usualRateLimit is the default of the setting RATE_LIMIT. A higher one raises these limits in proportion.
const usualRateLimit = 1_000_000

// Limits are counted for each token's subject. The zero value limits nothing.
type Limits struct {
	Posts, Follows, Reports, Exports Limit
	repeats, mentions, actions       Limit
}

// NewLimits takes the setting RATE_LIMIT, which at 0 turns them off.
func NewLimits(counts *cache.Cache, rateLimit int) Limits {
	if rateLimit == 0 {
		return Limits{}
	}
	limit := func(most int, what string, per time.Duration, span string) Limit {
		most = int(float64(most) * max(1, float64(rateLimit)/usualRateLimit))
		return Limit{counts.Allowances(most, per), fmt.Sprintf("%d %s in %s", most, what, span)}
	}
	return Limits{
		Posts:    limit(300, "posts, replies and edits", time.Hour, "an hour"),
		repeats:  limit(20, "posts of the same text", 10*time.Minute, "ten minutes"),
		mentions: limit(500, "mentions", time.Hour, "an hour"),
		Follows:  limit(400, "follows, requests to join and invitations", time.Hour, "an hour"),
		Reports:  limit(50, "reports", time.Hour, "an hour"),
		actions:  limit(20, "actions on the same post or person", time.Hour, "an hour"),
		Exports:  limit(5, "exports", 24*time.Hour, "a day"),
	}
}

// Limit is one allowance.
type Limit struct {
	allowances  *cache.Allowances
	description string
}

// Take counts one act of the caller's, or is RATE_LIMITED.
func (l Limit) Take(ctx context.Context) error { return l.take(ctx, "", 1) }

func (l Limit) take(ctx context.Context, about string, count int) error {
	caller := auth.From(ctx)
	if l.allowances == nil || count == 0 || !caller.SignedIn() {
		return nil
	}
	// A digest, since erasure does not reach these keys.
	key := sha256.Sum256([]byte(l.description + "\x00" + caller.Subject + "\x00" + about))
	if wait := l.allowances.Take(ctx, hex.EncodeToString(key[:12]), count); wait > 0 {
		return fault.RateLimited(wait, "this account is past the limit of %s", l.description)
	}
	return nil
}

// Write counts a new or edited text. Case, accents and punctuation do not make it another one.
func (l Limits) Write(ctx context.Context, content social.Content, wording social.Wording) error {
	if wording.IsEmpty() {
		wording = social.Wording(content.Transcript())
	}
	if err := l.repeats.take(ctx, string(wording), 1); err != nil {
		return err
	}
	mentions, _ := social.ReadMarkup(content.Text)
	return cmp.Or(l.Posts.Take(ctx), l.mentions.take(ctx, "", min(len(mentions), social.MaxMentions)))
}

// Act counts what a moderator does to one subject, since each action sends a notification.
func (l Limits) Act(ctx context.Context, subject string) error {
	return l.actions.take(ctx, subject, 1)
}
