package sites

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/samber/lo"
	"github.com/samber/lo/it"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/jobs/sites/db"
)

// Lines can disagree about a record's terms, with each other or with an earlier import. None of them
// counts then, and nor does what is new under that key: whichever came first would decide who sees what.

func (p *plan) termsOf(r record) int64 {
	digest := p.digest("terms", r.terms...)
	return int64(binary.BigEndian.Uint64(digest[:]))
}

func (p *plan) markDisputed(digest uuid.UUID) {
	number := p.number(digest) // first, since it can move the nodes
	p.nodes[number].isDisputed = true
}

// disputeRecordOf takes a bad line, which may have been the one that made its record private. One that is cut off before its type could be of any.
func (p *plan) disputeRecordOf(line []byte) {
	var named []kind
	gjson.ParseBytes(line).ForEach(func(field, value gjson.Result) bool {
		if k, isKnown := p.kindNamed(value.Str); isKnown && strings.EqualFold(field.Str, "type") {
			named = append(named, k)
		}
		return true
	})
	if len(named) == 0 && !gjson.ValidBytes(line) {
		named = p.kinds
	}
	for _, k := range lo.UniqBy(named, func(k kind) string { return k.name }) {
		identity := make([]key, len(k.terms.of))
		gjson.ParseBytes(line).ForEach(func(field, value gjson.Result) bool {
			i := slices.Index(k.terms.of, strings.ToLower(field.Str))
			if i >= 0 && identity[i].UnmarshalJSON([]byte(value.Raw)) == nil && !slices.Contains(identity, "") {
				p.markDisputed(p.digest(k.name, identity...))
			}
			return true
		})
	}
}

// disputeTies reads some kinds of tie again, since only the few that have terms were remembered.
func (r *run) disputeTies() error {
	for _, k := range r.kinds {
		if !k.isTie() || k.terms.fields == "" || len(r.unusual) == 0 {
			continue
		}
		for offsets := range slices.Chunk(r.offsets[k.name], k.batch) {
			entries, err := r.entriesAt(k, offsets)
			if err != nil {
				return err
			}
			for _, e := range entries {
				if terms, isUnusual := r.unusual[e.digest]; isUnusual && terms != e.termsDigest {
					r.markDisputed(e.digest)
				}
			}
		}
	}
	return nil
}

// disputeImported compares the files with earlier imports before anything is written, so that the order of lines does not matter.
func (r *run) disputeImported(ctx context.Context) error {
	const atOnce = 10_000
	for digests := range it.Chunk(maps.Keys(r.numbers), atOnce) {
		rows, err := db.New(r.Main).Imported(ctx, digests)
		if err != nil {
			return err
		}
		for _, row := range rows {
			own := r.nodes[r.numbers[row.Digest]]
			if own.isDefined && row.Terms != nil {
				_, line, err := r.recordAt(own.offset)
				if err != nil {
					return err
				}
				own.isDisputed = own.isDisputed || r.termsOf(line) != *row.Terms
			}
			if own.isDisputed {
				r.doubt(row)
			}
		}
	}
	return nil
}

func (r *run) doubt(imported db.ImportedRow) {
	r.markDisputed(imported.Digest)
	r.doubted[imported.ID] = true
}

// disputeThreads extends the doubt to the imported posts that depend on a doubted record, whether the files repeat them or not.
func (r *run) disputeThreads(ctx context.Context, conn pg.Conn, imported []db.ImportedRow) error {
	if len(r.doubted) == 0 {
		return nil
	}
	byID := lo.KeyBy(imported, func(row db.ImportedRow) int64 { return row.ID })
	posts, err := db.New(conn).AbovePosts(ctx, lo.Keys(byID))
	for _, post := range posts {
		if slices.ContainsFunc(post.Above, func(id int64) bool { return r.doubted[id] }) {
			r.markDisputed(byID[post.ID].Digest)
		}
	}
	return err
}

func (p *plan) isDisputed(to reference) bool {
	return p.nodes[p.numbers[p.digest(to.kind, to.key)]].isDisputed
}

// dispute returns why an entry does not count, if so.
func (r *run) dispute(k kind, e *entry, imported db.ImportedRow) error {
	if k.name == community && e.isUnchanged && slices.ContainsFunc(e.references, r.isDisputed) { // its owner may be someone else
		r.doubt(imported)
	}
	switch differs := imported.Terms != nil && *imported.Terms != e.termsDigest; {
	case differs && (!k.isTie() || !e.at.isOptional): // an export's tie gives way
		return fmt.Errorf("it was imported before with another %s: change that through the API and leave this line out, or give another site's files --site", k.terms.fields)
	case e.isUnchanged:
		return nil
	case r.nodes[r.numbers[e.digest]].isDisputed:
		return fmt.Errorf("another line of this %s is bad, or differs in %s", k.name, k.terms.fields)
	}
	return r.clashes[e.digest]
}
