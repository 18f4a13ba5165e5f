package sites

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bradenaw/juniper/xslices"
	"github.com/google/uuid"
	"github.com/samber/lo"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
)

// plan holds the records of all files by kind, and enough of each to order the posts and to tell what a reference will find.
type plan struct {
	site  string
	hosts social.Hosts
	kinds []kind
	*spool
	// offsets are by kind, without the posts, which the nodes hold. exported has the ties of accounts' exports, which give way to other lines.
	offsets, exported map[string][]int64
	// unusual has the terms of each tie that has any, and confirmed each follow that a private account's export lists.
	unusual   map[uuid.UUID]int64
	confirmed map[uuid.UUID]bool
	// numbers finds the node of a key, or of a name that must be unique. Node 0 stands for none.
	numbers map[uuid.UUID]int32
	nodes   []node
	// clashes says of a key that another has the same subject, handle or slug. Only one that was imported before keeps it.
	clashes map[uuid.UUID]error
}

// node is a key that the files define or refer to, or a tie that they dispute.
type node struct {
	offset         int64
	parent, quoted int32
	// depth is 1 for a post that waits for no other, and 0 until it is known.
	depth                         int32
	isDefined, isPost, isAccepted bool
	// isDisputed says that it is not certain what the key stands for, or who may see that.
	isDisputed bool
}

func newPlan(site string, hosts social.Hosts, kinds []kind, lines *spool) *plan {
	return &plan{
		site: site, hosts: hosts, kinds: kinds, spool: lines, offsets: map[string][]int64{}, exported: map[string][]int64{},
		unusual: map[uuid.UUID]int64{}, confirmed: map[uuid.UUID]bool{}, numbers: map[uuid.UUID]int32{}, nodes: []node{{}}, clashes: map[uuid.UUID]error{},
	}
}

// digest stands for some keys, which may be personal data, wherever they are kept.
func (p *plan) digest(kind string, keys ...key) uuid.UUID {
	spelt := fmt.Appendf(nil, "%d:%s%s", len(p.site), p.site, kind)
	for _, k := range keys {
		spelt = fmt.Appendf(spelt, " %d:%s", len(k), k)
	}
	sum := sha256.Sum256(spelt)
	return uuid.UUID(sum[:16])
}

func (p *plan) confirmFollow(follower, followee key) {
	p.confirmed[p.digest(follow, follower, followee)] = true
}

func (p *plan) number(digest uuid.UUID) int32 {
	if p.numbers[digest] == 0 {
		p.numbers[digest], p.nodes = int32(len(p.nodes)), append(p.nodes, node{})
	}
	return p.numbers[digest]
}

func (p *plan) kindNamed(name string) (kind, bool) {
	return lo.Find(p.kinds, func(k kind) bool { return k.name == strings.ToLower(name) })
}

// recordAt reads a line of the spool again.
func (p *plan) recordAt(offset int64) (Place, record, error) {
	if err := p.pending.Flush(); err != nil {
		return Place{}, record{}, err
	}
	at, line, err := p.read(offset)
	if err != nil {
		return at, record{}, err
	}
	_, r, err := p.parse(line)
	return at, r, err
}

func (p *plan) parse(line []byte) (kind, record, error) {
	if !utf8.Valid(line) || !json.Valid(line) || line[0] != '{' {
		cause := cmp.Or(json.Unmarshal(line, new(json.RawMessage)), errors.New("it is another value, or in another encoding"))
		return kind{}, record{}, fmt.Errorf("it is not one JSON object in UTF-8 (%w): each record takes one whole line, and jq -c '.[]' makes those of a list", cause)
	}
	var name string
	var problem error
	seen := map[string]bool{}
	gjson.ParseBytes(line).ForEach(func(written, value gjson.Result) bool {
		switch field := strings.ToLower(written.Str); {
		case seen[field]:
			problem = fmt.Errorf("%s is given twice", text.Start(written.Str, 40))
		case value.Type == gjson.Null && slices.Contains([]string{"visibility", "isprivate", "ispending", "status"}, field): // as an audience that a converter did not know would be
			problem = fmt.Errorf("%s is null: give it, or leave it out", written.Str)
		case field == "type":
			name = value.Str
		}
		seen[strings.ToLower(written.Str)] = true
		return true
	})
	k, isKnown := p.kindNamed(name)
	if problem != nil || !isKnown {
		return k, record{}, cmp.Or(problem, fmt.Errorf("type is one of %v, and not %q", xslices.Map(p.kinds, func(k kind) string { return k.name }), text.Start(name, 100)))
	}
	r, err := k.read(line, p.hosts)
	return k, r, err
}

// add returns a problem with the record, or an error of the spool.
func (p *plan) add(at Place, line []byte) (problem, err error) {
	k, r, problem := p.parse(line)
	if problem != nil {
		p.disputeRecordOf(line)
		return problem, nil
	}
	var own int32
	if !k.isTie() {
		if own = p.number(p.digest(k.name, r.identity...)); p.nodes[own].isDefined {
			return p.repeats(k, r, p.nodes[own].offset)
		}
	}
	offset, err := p.spool.add(at, line)
	if err == nil && !k.isTie() {
		p.nodes[own].offset, p.nodes[own].isDefined = offset, true
		err = p.claimNames(k, r, at, offset)
	}
	if at.isOptional && k.isTie() {
		p.exported[k.name] = append(p.exported[k.name], offset)
		return nil, err
	}
	if k.isTie() && r.terms != nil {
		p.unusual[p.digest(k.name, r.identity...)] = p.termsOf(r)
	}
	if k.name != post {
		p.offsets[k.name] = append(p.offsets[k.name], offset)
		return nil, err
	}
	waitsFor := map[string]int32{}
	for _, to := range lo.Filter(r.references, func(to reference, _ int) bool { return to.kind == post }) {
		waitsFor[to.field] = p.number(p.digest(post, to.key))
	}
	p.nodes[own].isPost, p.nodes[own].parent, p.nodes[own].quoted = true, waitsFor["parent"], waitsFor["quoted"]
	return nil, err
}

func alsoThatOf(field string, at Place) error {
	return fmt.Errorf("its %s is also that of %s:%d", field, at.File, at.Line)
}

func (p *plan) repeats(k kind, later record, offset int64) (problem, err error) {
	at, earlier, err := p.recordAt(offset)
	if !slices.Equal(earlier.terms, later.terms) {
		p.markDisputed(p.digest(k.name, later.identity...))
	}
	return alsoThatOf("key", at), err
}

func (p *plan) claimNames(k kind, r record, at Place, offset int64) error {
	for _, name := range r.names {
		number := p.number(p.digest(name.field, key(name.value)))
		if !p.nodes[number].isDefined {
			p.nodes[number].offset, p.nodes[number].isDefined = offset, true
			continue
		}
		first, rival, err := p.recordAt(p.nodes[number].offset)
		if err != nil {
			return err
		}
		p.clashes[p.digest(k.name, r.identity...)], p.clashes[p.digest(k.name, rival.identity...)] = alsoThatOf(name.field, first), alsoThatOf(name.field, at)
	}
	return nil
}

// stages returns a kind's offsets in groups, none of whose records refers to its own group or a later one. Posts in a circle are refused there, as lacking their parents.
func (p *plan) stages(kind string) (stages [][]int64) {
	if kind != post {
		return [][]int64{p.offsets[kind], p.exported[kind]}
	}
	for number := range p.nodes {
		if depth := int(p.depthOf(int32(number))); depth > 0 {
			stages = append(stages, make([][]int64, max(0, depth-len(stages)))...)
			stages[depth-1] = append(stages[depth-1], p.nodes[number].offset)
		}
	}
	return stages
}

func (p *plan) depthOf(number int32) int32 {
	n := &p.nodes[number]
	if n.isPost && n.depth == 0 {
		n.depth = 1 // which ends a circle
		n.depth = 1 + max(p.depthOf(n.parent), p.depthOf(n.quoted))
	}
	return n.depth
}
