package facts

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/social/rule"
)

// mostRelations bounds each list that a shared round loads for a viewer. Past it, the rule asks about one person at a time.
const mostRelations = 10_000

// Relations is all that ties a viewer to people and communities. Each list is in the order of its ids.
type Relations struct {
	// Followed includes the requests, whose time in FollowedAt is Never.
	Followed                 packedIDs
	FollowedAt               packedInstants
	Blocked, Blockers, Muted []social.UserID
	Memberships              []rule.Membership
	BannedFrom               []social.CommunityID
}

func (r *Relations) bytes() int {
	return 8*(2*len(r.Followed)+len(r.Blocked)+len(r.Blockers)+len(r.Muted)+len(r.BannedFrom)) + 56*len(r.Memberships)
}

// isFeedWhole says that no list which a feed is made from was cut.
func (r *Relations) isFeedWhole() bool {
	return max(len(r.Followed), len(r.Muted), len(r.Memberships)) < mostRelations
}

func (r *Relations) isWhole() bool {
	return r.isFeedWhole() && max(len(r.Blocked), len(r.Blockers), len(r.BannedFrom)) < mostRelations
}

// Mutes says whether the viewer has muted a person.
func (r *Relations) Mutes(id social.UserID) bool { return has(r.Muted, id) }

func has(sorted []int64, id int64) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

// membershipRow is null for a request. In a WHERE, that test would let the planner scan the index of a community's members.
const membershipRow = `CASE WHEN joined_at IS NOT NULL THEN ROW(community_id, role, joined_at, coalesce(admitted_by <> user_id, false)) END`

// relationsQuery takes the limit of the lists that a feed is made from.
func relationsQuery(limit string) string {
	return fmt.Sprintf(`
		SELECT ROW(string_agg(int8send(followee_id), ''), string_agg(timestamptz_send(coalesce(accepted_at, 'infinity')), ''),
			ARRAY(SELECT blocked_id FROM blocks WHERE blocker_id = k.id ORDER BY 1 LIMIT %[2]d),
			ARRAY(SELECT blocker_id FROM blocks WHERE blocked_id = k.id ORDER BY 1 LIMIT %[2]d),
			ARRAY(SELECT muted_id FROM mutes WHERE muter_id = k.id ORDER BY 1 LIMIT %[1]s),
			ARRAY(SELECT %[3]s FROM community_members WHERE user_id = k.id AND joined_at IS NOT NULL ORDER BY community_id LIMIT %[1]s),
			ARRAY(SELECT community_id FROM sanctions WHERE user_id = k.id AND kind = 'BAN' ORDER BY 1 LIMIT %[2]d))
		FROM (SELECT followee_id, accepted_at FROM follows WHERE follower_id = k.id ORDER BY 1 LIMIT %[1]s) followed`, limit, mostRelations, membershipRow)
}

var (
	relations    = define(definition{name: "relations", query: relationsQuery(strconv.Itoa(mostRelations))}, (*Relations).bytes)
	allRelations = define(definition{name: "all_relations", use: fresh, isLarge: true, query: relationsQuery("ALL")}, (*Relations).bytes)
	tie          = define[rule.Tie](definition{name: "tie", query: `
		SELECT ROW(f.accepted_at IS NOT NULL, f.created_at IS NOT NULL AND f.accepted_at IS NULL, f.accepted_at, coalesce(f.accepted_at > f.created_at, false),
			EXISTS (SELECT FROM blocks WHERE blocker_id = k.id AND blocked_id = k.other OFFSET 0),
			EXISTS (SELECT FROM blocks WHERE blocker_id = k.other AND blocked_id = k.id OFFSET 0),
			EXISTS (SELECT FROM mutes WHERE muter_id = k.id AND muted_id = k.other OFFSET 0))
		FROM (SELECT) one LEFT JOIN follows f ON f.follower_id = k.id AND f.followee_id = k.other`}, nil)
	membership = define[rule.Membership](definition{name: "membership", query: `
		SELECT ` + membershipRow + ` FROM community_members WHERE user_id = k.id AND community_id = k.other`}, nil)
	ban = define[struct{ IsInForce bool }](definition{name: "ban", query: `
		SELECT ROW(true) FROM sanctions WHERE user_id = k.id AND kind = 'BAN' AND community_id = k.other`}, nil)
)

var noRelations = &Relations{}

// Sources returns the relations that a viewer's feed is made from, however many they are. Its blocks may be cut short.
func (v *View) Sources(viewer social.UserID) *Relations {
	if viewer == 0 {
		return noRelations
	}
	found := relations.of(v, viewer)
	if found != nil && !found.isFeedWhole() {
		found = allRelations.of(v, viewer)
	}
	return cmp.Or(found, noRelations)
}

// wholeRelations is nil if the viewer's ties must be looked up one by one. Without memory that is always the cheaper way.
func (v *View) wholeRelations(viewer social.UserID) *Relations {
	if viewer == 0 {
		return noRelations
	}
	if v.round == nil {
		return nil
	}
	if found := cmp.Or(relations.of(v, viewer), noRelations); found.isWhole() {
		return found
	}
	return nil
}

// Tie may leave out WasApproved, which only exactTie is sure to have.
func (v *View) Tie(viewer, id social.UserID) rule.Tie {
	if id == viewer {
		return rule.Tie{}
	}
	r := v.wholeRelations(viewer)
	if r == nil {
		return v.exactTie(viewer, id)
	}
	found := rule.Tie{Blocks: has(r.Blocked, id), IsBlocked: has(r.Blockers, id), Mutes: r.Mutes(id)}
	if i, ok := slices.BinarySearch(r.Followed, id); ok {
		found.FollowedAt = r.FollowedAt[i]
		found.Follows, found.HasAsked = found.FollowedAt != rule.Never, found.FollowedAt == rule.Never
	}
	return found
}

func (v *View) exactTie(viewer, id social.UserID) rule.Tie {
	return lo.FromPtr(tie.ofPair(v, viewer, id))
}

// Membership is nil unless the viewer has joined the community.
func (v *View) Membership(viewer social.UserID, id social.CommunityID) *rule.Membership {
	r := v.wholeRelations(viewer)
	if r == nil {
		return membership.ofPair(v, viewer, id)
	}
	if i, ok := slices.BinarySearchFunc(r.Memberships, id, func(m rule.Membership, id int64) int { return cmp.Compare(m.CommunityID, id) }); ok {
		return &r.Memberships[i]
	}
	return nil
}

func (v *View) IsBanned(viewer social.UserID, id social.CommunityID) bool {
	if r := v.wholeRelations(viewer); r != nil {
		return has(r.BannedFrom, id)
	}
	return ban.ofPair(v, viewer, id) != nil
}
