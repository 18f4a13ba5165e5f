package writers

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/db"
	"github.com/refract/refract/writers/txn"
)

// Importer writes batches of another site's records, in its caller's transaction. It applies the rules of content, threads
// and audiences, but not those of who may act: the old site has allowed each act, among the relations of that time.
type Importer struct{ Relations Relations }

// Imported is what became of one record.
type Imported struct {
	// ID is that of a new person, community or post.
	ID int64
	// Refusal says why the record was left out.
	Refusal error
	// IsForGood says that a later run must not write it either, though the obstacle may have gone.
	IsForGood bool
}

func (i *Imported) Outcome() *Imported { return i }

type ImportedPerson struct {
	Imported
	social.Profile
	Subject   string
	CreatedAt time.Time
}

type ImportedCommunity struct {
	Imported
	social.Community
	Owner social.UserID
}

// ImportedTie is what a person has done about another person, a community or a post.
type ImportedTie struct {
	Imported
	Person social.UserID
	Target int64
	At     time.Time
	// IsPending is for a follow or a membership, and Role for a membership.
	IsPending bool
	Role      social.Role
	// IsClaim says that only the person's own word backs it, which may be outdated. What needs approval then becomes a request.
	IsClaim bool
}

// ErrPersonDeleted is the refusal of a record that names such a person.
var ErrPersonDeleted = fault.Conflict("", "a person that it names has deleted their account here")

type record interface{ Outcome() *Imported }

func unrefused[R record](records []R) []R {
	return lo.Filter(records, func(r R, _ int) bool { return r.Outcome().Refusal == nil })
}

// refuseDeleted locks the people behind some records, and returns the records of those who have not deleted their accounts.
func refuseDeleted[R record](ctx context.Context, records []R, lock func(context.Context, []int64) ([]int64, error), peopleOf func(R) []int64) ([]R, error) {
	present, err := lock(ctx, lo.Uniq(lo.FlatMap(records, func(r R, _ int) []int64 { return peopleOf(r) })))
	isPresent := lo.Keyify(present)
	for _, r := range records {
		if !lo.EveryBy(peopleOf(r), func(id int64) bool { return lo.HasKey(isPresent, id) }) {
			r.Outcome().Refusal = ErrPersonDeleted
		}
	}
	return unrefused(records), err
}

// CheckPeople refuses those whose subject or handle is in use. It writes nothing.
func (Importer) CheckPeople(ctx context.Context, conn pg.Conn, people []*ImportedPerson) error {
	obstacles, err := db.New(conn).ObstaclesToProfiles(ctx,
		xslices.Map(people, func(p *ImportedPerson) string { return p.Subject }), xslices.Map(people, func(p *ImportedPerson) string { return p.Handle }))
	for i, obstacle := range obstacles {
		if obstacle != "" {
			people[i].Refusal = fault.Conflict("", "%s", obstacle)
		}
	}
	return err
}

func (w Importer) People(ctx context.Context, tx *txn.Tx, people []*ImportedPerson) error {
	err := w.CheckPeople(ctx, tx.Conn, people)
	for _, p := range unrefused(people) {
		if err == nil {
			p.ID, err = insertPerson(ctx, tx, p.Subject, p.Profile, &p.CreatedAt)
		}
	}
	return err
}

// CheckCommunities refuses those whose slug is in use. It writes nothing.
func (Importer) CheckCommunities(ctx context.Context, conn pg.Conn, communities []*ImportedCommunity) error {
	taken, err := db.New(conn).TakenSlugs(ctx, xslices.Map(communities, func(c *ImportedCommunity) string { return strings.ToLower(c.Slug) }))
	for _, c := range communities {
		if slices.Contains(taken, strings.ToLower(c.Slug)) {
			c.Refusal = fault.Conflict("", "its slug is taken")
		}
	}
	return err
}

func (w Importer) Communities(ctx context.Context, tx *txn.Tx, communities []*ImportedCommunity) error {
	if err := w.CheckCommunities(ctx, tx.Conn, communities); err != nil {
		return err
	}
	communities, err := refuseDeleted(ctx, communities, db.New(tx).LockPeople, func(c *ImportedCommunity) []int64 { return []int64{c.Owner} })
	for _, c := range communities {
		if err == nil {
			c.ID, err = insertCommunity(ctx, tx, c.Community, c.Owner)
		}
	}
	return err
}

// Members leaves alone whoever is a member already, or has asked to be.
func (Importer) Members(ctx context.Context, tx *txn.Tx, members []*ImportedTie) error {
	// Before their members, which is the order of every other change to a community.
	_, communities, _ := columnsOf(members)
	if err := db.New(tx.Deferred()).LockCommunities(ctx, communities); err != nil {
		return err
	}
	return oneByOne(ctx, tx, members, actorOf, func(m *ImportedTie) error {
		c, err := lockCommunity(ctx, tx, "community", m.Target)
		if err != nil {
			return err
		}
		if known, err := membershipOf(ctx, tx, m.Target, m.Person); err != nil || known != (membership{}) {
			return err
		}
		if isBanned, err := c.isBanned(ctx, m.Person); err != nil || isBanned {
			return cmp.Or(err, fault.Forbidden("the person is banned from that community here"))
		}
		if m.IsPending || m.IsClaim && c.row.IsPrivate {
			err = cmp.Or(c.queries.RequestToJoin(ctx, m.Target, m.Person), c.emit(ctx, event.JoinRequested, m.Person, 0))
		} else {
			err = c.admit(ctx, event.MemberJoined, m.Person, m.Role, lo.Ternary(c.row.IsPrivate, social.System, m.Person)) // approved, so that its history is open to them
		}
		return cmp.Or(err, db.New(tx.Deferred()).DateMember(ctx, m.At, m.Target, m.Person))
	})
}

func actorOf(tie *ImportedTie) []int64 { return []int64{tie.Person} }
func pairOf(tie *ImportedTie) []int64  { return []int64{tie.Person, tie.Target} }

// oneByOne is for the ties that are too few, and have too many effects, to be written as a set. A write must refuse before it changes anything.
func oneByOne(ctx context.Context, tx *txn.Tx, ties []*ImportedTie, peopleOf func(*ImportedTie) []int64, write func(*ImportedTie) error) error {
	ties, err := refuseDeleted(ctx, ties, db.New(tx).LockPeople, peopleOf)
	for _, tie := range ties {
		if err != nil {
			break
		}
		if err = write(tie); fault.Is(err, fault.CodeNotFound) || fault.Is(err, fault.CodeForbidden) {
			tie.Refusal, err = err, nil
		}
	}
	return err
}
