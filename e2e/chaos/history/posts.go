package history

import (
	"cmp"
	"slices"
	"strings"
)

func YesIf(holds bool) string {
	if holds {
		return Yes
	}
	return No
}

// shownPosts judges what a read held.
func (j *judge) shownPosts(read Read) {
	seen := map[string]bool{}
	for _, post := range read.Posts {
		broke := func(promise, what string, args ...any) {
			j.broke(promise, post.Span, "%s was shown %s (%s %s) "+what, append([]any{read.Viewer, post.ID, read.Surface, read.Of}, args...)...)
		}
		if _, known := j.posts[post.ID]; !known {
			broke("P4", "which no createPost returned: %q", post.Text)
			continue
		}
		if seen[post.ID] && read.Surface != Elsewhere && read.Surface != Favorites { // a favorite that is saved again moves
			broke("P4", "twice")
		}
		seen[post.ID] = true
		if !j.sees(maybe, read.Viewer, post.ID, read.Surface != ByID && read.Surface != Elsewhere && read.Surface != Favorites, post.Span) {
			broke("P1", "after it was hidden from them")
		}
		if !j.is(maybe, Fact{Kind: Text, A: post.ID}, post.Text, post.Span) || !j.is(maybe, Fact{Kind: Audience, A: post.ID}, post.Audience, post.Span) {
			broke("P2", "as it no longer was: %s, %q", post.Audience, post.Text)
		}
		if read.Surface == Search && !hasWord(post.Text, read.Of) {
			broke("P2", "for a word that it does not hold: %q", post.Text)
		}
		if !j.is(maybe, Fact{Likes, read.Viewer, post.ID}, YesIf(post.Liked), post.Span) || !j.is(maybe, Fact{Saved, read.Viewer, post.ID}, YesIf(post.Saved), post.Span) {
			broke("P3", "with liked %t and saved %t, against their own writes", post.Liked, post.Saved)
		}
		if least, most := j.likes(surely, post.ID, post.Span), j.likes(maybe, post.ID, post.Span); post.Likes < least || post.Likes > most {
			broke("P4", "with %d likes, not %d to %d", post.Likes, least, most)
		}
	}
}

func hasWord(text, word string) bool { return slices.Contains(strings.Fields(text), word) }

// missingPosts judges what a read left out. A list that was not walked to its end owes the posts that are newer than its last.
func (j *judge) missingPosts(read Read) {
	shown := map[string]bool{}
	for _, post := range read.Posts {
		shown[post.ID] = true
	}
	candidates := j.history.Creations
	if read.Surface == ByID {
		candidates = []Creation{j.posts[read.Of]}
	}
	for _, creation := range candidates {
		reached := read.Whole || len(read.Posts) > 0 && read.Surface != Favorites && creation.Begin > j.posts[read.Posts[len(read.Posts)-1].ID].End
		if creation.End >= read.Begin || !reached || shown[creation.Post] || !j.owes(read, creation) ||
			!j.sees(surely, read.Viewer, creation.Post, read.Surface != ByID, read.Span) {
			continue
		}
		promise := "P4"
		switch {
		case read.Surface == Search:
			promise = "P6" // whose index is wiped and rebuilt along the way
		case len(read.Posts) == 0 && read.Surface != ByID:
			promise = "P5"
		case creation.Author == read.Viewer || read.Surface == Favorites:
			promise = "P3"
		}
		j.broke(promise, read.Span, "%s did not find %s (%s %s)", read.Viewer, creation.Post, read.Surface, read.Of)
	}
}

// owes reports whether a list must hold a post, provided that the viewer may see it.
func (j *judge) owes(read Read, post Creation) bool {
	audience := Fact{Kind: Audience, A: post.Post}
	switch read.Surface {
	case ByID:
		return true
	case Profile:
		return post.Author == read.Of
	case Favorites:
		return j.is(surely, Fact{Saved, read.Viewer, post.Post}, Yes, read.Span)
	case Search:
		return read.Indexed && j.is(surely, audience, "PUBLIC", read.Span) &&
			surely(j.values(Fact{Kind: Text, A: post.Post}, read.Span), func(text string) bool { return hasWord(text, read.Of) })
	case Feed: // someone else's post that is restored or opened up rejoins with the next pool
		return post.Author == read.Viewer || j.is(surely, Fact{Follows, read.Viewer, post.Author}, Yes, read.Span) &&
			!j.ever(Fact{Kind: Trashed, A: post.Post}, Yes) && !j.ever(audience, "PRIVATE")
	default:
		return false
	}
}

// versions compares all sightings of a post, whoever had them and on whichever server.
func (j *judge) versions() {
	sightings := map[string][]Post{}
	for _, read := range j.history.Reads {
		for _, post := range read.Posts {
			sightings[post.ID] = append(sightings[post.ID], post)
		}
	}
	for id, all := range sightings {
		first := map[int]Post{}
		slices.SortFunc(all, func(a, b Post) int { return cmp.Compare(a.End, b.End) })
		for _, post := range all {
			for version, earlier := range first {
				if version > post.Version && earlier.End < post.Begin {
					j.broke("P2", post.Span, "%s went back from version %d to %d", id, version, post.Version)
				}
			}
			if earlier, ok := first[post.Version]; !ok {
				first[post.Version] = post
			} else if earlier.Text != post.Text {
				j.broke("P2", post.Span, "version %d of %s was both %q and %q", post.Version, id, earlier.Text, post.Text)
			}
		}
	}
}
