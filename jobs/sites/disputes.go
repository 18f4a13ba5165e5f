package sites

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"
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

// disputeKeyOf takes a bad line, which may have been the one that made its record private.
func (p *plan) disputeKeyOf(k kind, line []byte) {
	gjson.ParseBytes(line).ForEach(func(field, value gjson.Result) bool {
		var own key
		if !k.isTie() && strings.EqualFold(field.Str, "key") && own.UnmarshalJSON([]byte(value.Raw)) == nil {
			p.markDisputed(p.digest(k.name, own))
		}
		return true
	})
}

// disputeTies reads some kinds of tie again, since only the few that have terms were remembered.
func (r *run) disputeTies() error {
	for _, k := range r.kinds {
		if !k.isTie() || k.terms == "" || len(r.unusual) == 0 {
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

func (p *plan) isDisputed(to reference) bool {
	return p.nodes[p.numbers[p.digest(to.kind, to.key)]].isDisputed
}

// dispute returns why an entry does not count, if so. One that was imported before passes a dispute on, as from a thread's first post to its replies.
func (r *run) dispute(k kind, e *entry, importedWith *int64) error {
	own := &r.nodes[r.numbers[e.digest]]
	differs := importedWith != nil && *importedWith != e.termsDigest
	if !k.isTie() && e.isUnchanged && (differs || slices.ContainsFunc(e.references, r.isDisputed)) {
		own.isDisputed = true
	}
	switch {
	case differs && (!k.isTie() || !e.at.isOptional): // an export's tie gives way
		return fmt.Errorf("it was imported before with another %s: change that through the API and leave this line out, or give another site's files --site", k.terms)
	case e.isUnchanged || !own.isDisputed:
		return nil
	case k.isTie():
		return fmt.Errorf("this %s is given twice, and the lines differ in %s", k.name, k.terms)
	}
	return fmt.Errorf("another line with its key is bad, or differs in %s", k.terms)
}
