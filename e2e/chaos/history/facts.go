package history

import (
	"math"
	"slices"
	"time"
)

const forever = time.Duration(math.MaxInt64)

// facts says what may have been true, and when.
type facts struct {
	writes map[Fact][]Write
	posts  map[string]Creation
	people []string
}

func newFacts(h *History) facts {
	f := facts{writes: map[Fact][]Write{}, posts: map[string]Creation{}}
	for _, write := range h.Writes {
		if !write.Acknowledged { // a frozen server may carry it out long after its client has given up
			write.End = forever
			if calm, _ := slices.BinarySearch(h.Calms, write.Begin); calm+1 < len(h.Calms) {
				write.End = h.Calms[calm+1]
			}
		}
		f.writes[write.Fact] = append(f.writes[write.Fact], write)
		if write.Kind == Blocks && write.Value == Yes {
			for _, follow := range []Fact{{Follows, write.A, write.B}, {Follows, write.B, write.A}} {
				f.writes[follow] = append(f.writes[follow], Write{write.Span, follow, No, write.Acknowledged})
			}
		}
	}
	for _, creation := range h.Creations {
		if f.posts[creation.Post] = creation; !slices.Contains(f.people, creation.Author) {
			f.people = append(f.people, creation.Author)
		}
	}
	return f
}

// values are those that a read may find: of each write that began before the read ended,
// unless an acknowledged write lay wholly between the two.
func (f facts) values(fact Fact, read Span) (values []string) {
	overwritten := time.Duration(-1)
	for _, write := range f.writes[fact] {
		if write.Acknowledged && write.End < read.Begin {
			overwritten = max(overwritten, write.Begin)
		}
	}
	if overwritten < 0 {
		values = []string{No}
	}
	for _, write := range f.writes[fact] {
		if write.Begin <= read.End && write.End >= overwritten && !slices.Contains(values, write.Value) {
			values = append(values, write.Value)
		}
	}
	return values
}

// A mode is one of two questions: whether something may have held during a read, or must have held throughout.
type mode func(values []string, holds func(string) bool) bool

func maybe(values []string, holds func(string) bool) bool { return slices.ContainsFunc(values, holds) }

func surely(values []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !holds(value) })
}

func (f facts) is(how mode, fact Fact, want string, read Span) bool {
	return how(f.values(fact, read), func(value string) bool { return value == want })
}

// ever reports whether a fact was ever given a value, or perhaps given it.
func (f facts) ever(fact Fact, value string) bool {
	return slices.ContainsFunc(f.writes[fact], func(write Write) bool { return write.Value == value })
}

// sees is the visibility rule. Authors open their own trash, but no list shows it.
func (f facts) sees(how mode, viewer, post string, listed bool, read Span) bool {
	author, published := f.posts[post].Author, f.is(how, Fact{Kind: Trashed, A: post}, No, read)
	audiences := f.values(Fact{Kind: Audience, A: post}, read)
	if viewer == author {
		return (published || !listed) && how(audiences, func(audience string) bool { return audience != No })
	}
	return published && f.is(how, Fact{Blocks, viewer, author}, No, read) && f.is(how, Fact{Blocks, author, viewer}, No, read) &&
		how(audiences, func(audience string) bool {
			return audience == "PUBLIC" || audience == "FOLLOWERS" && f.is(how, Fact{Follows, viewer, author}, Yes, read)
		})
}

func (f facts) likes(how mode, post string, read Span) (count int) {
	for _, person := range f.people {
		if f.is(how, Fact{Likes, person, post}, Yes, read) {
			count++
		}
	}
	return count
}
