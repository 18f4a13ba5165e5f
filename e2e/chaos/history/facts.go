package history

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const forever = time.Duration(math.MaxInt64)

// facts says what may have been true, and when.
type facts struct {
	restores
	writes map[Fact][]Write
	posts  map[string]Creation
	// replies are by their parents, and owners by their communities.
	replies map[string][]Creation
	owners  map[string]string
	people  []string
	settled time.Duration
}

func newFacts(h *History) facts {
	f := facts{restores: h.Restores, writes: map[Fact][]Write{}, posts: map[string]Creation{}, replies: map[string][]Creation{}, owners: h.Owners, settled: cmp.Or(h.Settled, forever)}
	var requests []Write
	for _, write := range h.Writes {
		if !write.Acknowledged { // a frozen server may carry it out long after its client has given up
			write.End = forever
			if calm, _ := slices.BinarySearch(h.Calms, write.Begin); calm+1 < len(h.Calms) {
				write.End = h.Calms[calm+1]
			}
		}
		if write.Value == Asked {
			requests = append(requests, write)
			continue
		}
		f.add(write)
		if write.Kind == Banned && write.Value == Yes {
			f.add(Write{write.Span, Fact{Member, write.A, write.B}, No, write.Acknowledged})
		}
		if write.Kind == Blocks && write.Value == Yes {
			for _, follow := range []Fact{{Follows, write.A, write.B}, {Follows, write.B, write.A}} {
				f.add(Write{write.Span, follow, No, write.Acknowledged})
			}
		}
	}
	// A request to a public account or community is granted at once. Any other changes nothing until it is approved.
	for _, request := range requests {
		if f.isPrivate(surely, request.B, request.Span) {
			continue
		}
		f.add(Write{request.Span, request.Fact, Yes, request.Acknowledged && !f.isPrivate(maybe, request.B, request.Span)})
	}
	for _, creation := range h.Creations {
		if creation.Post != "" {
			f.posts[creation.Post] = creation
		}
		if f.replies[creation.Parent] = append(f.replies[creation.Parent], creation); !slices.Contains(f.people, creation.Author) {
			f.people = append(f.people, creation.Author)
		}
	}
	return f
}

func (f facts) add(write Write) { f.writes[write.Fact] = append(f.writes[write.Fact], write) }

// findable returns the writes that a read may find, and whether it may find none. Those are the writes that began before the
// read ended and that no restore has undone, unless one that replaces them was acknowledged wholly between the two.
func (f facts) findable(fact Fact, read Span, replaces func(Write) bool) (writes []Write, orNone bool) {
	replaced := time.Duration(-1)
	for _, write := range f.writes[fact] {
		if write.Acknowledged && write.End < read.Begin && replaces(write) && !f.mayUndo(write.Span, read) {
			replaced = max(replaced, write.Begin)
		}
	}
	for _, write := range f.writes[fact] {
		if write.Begin <= read.End && write.End >= replaced && !f.undid(write.Span, read) {
			writes = append(writes, write)
		}
	}
	return writes, replaced < 0
}

// values are those that a read may find.
func (f facts) values(fact Fact, read Span) (values []string) {
	writes, orNone := f.findable(fact, read, func(Write) bool { return true })
	if orNone {
		values = []string{No}
	}
	for _, write := range writes {
		if !slices.Contains(values, write.Value) {
			values = append(values, write.Value)
		}
	}
	return values
}

// A mode is one of two questions: whether something may have held during a read, or must have held throughout.
type mode bool

const maybe, surely mode = false, true

func holds[T any](how mode, possible []T, test func(T) bool) bool {
	if how == maybe {
		return slices.ContainsFunc(possible, test)
	}
	return !slices.ContainsFunc(possible, func(one T) bool { return !test(one) })
}

func (f facts) is(how mode, fact Fact, want string, read Span) bool {
	return holds(how, f.values(fact, read), func(value string) bool { return value == want })
}

// isSet is for a fact with any value but No.
func (f facts) isSet(how mode, fact Fact, read Span) bool { return !f.is(!how, fact, No, read) }

func (f facts) isNot(how mode, kind Kind, subject string, read Span) bool {
	return f.is(how, Fact{Kind: kind, A: subject}, No, read)
}

func (f facts) isPrivate(how mode, accountOrCommunity string, read Span) bool {
	return f.isSet(how, Fact{Kind: Private, A: accountOrCommunity}, read)
}

// ever reports whether a fact was ever given a value, or perhaps given it, by a write that was not lost before a read.
func (f facts) ever(fact Fact, value string, read Span) bool {
	return slices.ContainsFunc(f.writes[fact], func(write Write) bool { return write.Value == value && !f.undid(write.Span, read) })
}

// isCounted allows for the time that it takes to erase a deleted account.
func (f facts) isCounted(how mode, person string, read Span) bool {
	return f.isNot(how, Deleted, person, read) || how == maybe && read.Begin < f.settled
}

// reactions counts the likes or the reposts of a post.
func (f facts) reactions(how mode, kind Kind, post string, read Span) (count int) {
	for _, person := range f.people {
		if f.isSet(how, Fact{kind, person, post}, read) && f.isCounted(how, person, read) {
			count++
		}
	}
	return count
}

func (f facts) replyCount(how mode, post string, read Span) (count int) {
	for _, reply := range f.replies[post] {
		if (f.isPublished(how, reply.Post, read) || reply.Post == "" && how == maybe && reply.Begin <= read.End) && f.isCounted(how, reply.Author, read) {
			count++
		}
	}
	return count
}
