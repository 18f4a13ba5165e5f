// Package history holds what the clients of a chaos run saw, and judges it against the promises.
// It imports only the standard library, so that it cannot share a mistake with the product.
package history

import (
	"slices"
	"sync"
	"time"
)

// Span is from before a request was sent until after its answer came. All clients share one clock.
type Span struct{ Begin, End time.Duration }

// Kind is a kind of fact. Each fact is a register with one value at a time.
type Kind string

const (
	Text     Kind = "text"     // of the post A
	Audience Kind = "audience" // of the post A, which is not a reply
	Trashed  Kind = "trashed"  // the post A
	Likes    Kind = "likes"    // the person A, the post B
	Reposts  Kind = "reposts"  // the person A, the post B
	Saved    Kind = "saved"    // the person A, the post B
	Follows  Kind = "follows"  // the person A, the person B
	Member   Kind = "member"   // the person A, the community B
	Private  Kind = "private"  // the person or community A
	Blocks   Kind = "blocks"   // the person A, the person B
	HasRead  Kind = "has read" // the notification A

	TakenDown   Kind = "taken down"   // the post A
	Hidden      Kind = "hidden"       // the reply A
	Suspended   Kind = "suspended"    // the person A
	Deleted     Kind = "deleted"      // the person A
	Banned      Kind = "banned"       // the person A, the community B
	Mutes       Kind = "mutes"        // the person A, the person B
	MutesThread Kind = "mutes thread" // the person A, the root B
	MutesWord   Kind = "mutes word"   // the person A, the word B
)

// Yes and No are the values of a fact that is true or false. Every fact starts as No.
const Yes, No = "yes", ""

// Asked and Approved are the two ways to write that someone follows, or is a member.
const Asked, Approved = "asked", "approved"

type Fact struct {
	Kind Kind
	A, B string
}

// Write is one attempt that was not refused. Unless it was acknowledged, it may or may not have happened.
type Write struct {
	Span
	Fact
	Value        string
	Acknowledged bool
}

// Creation spans all the attempts that carried one idempotency key.
type Creation struct {
	Span
	// Post is empty if a retry was refused after an attempt went unanswered.
	Post, Author, Text string
	// A reply does not name its community.
	Mentioned, Parent, Community, Quoted string
	HasPicture                           bool
}

// Post is a post as someone was shown it.
type Post struct {
	Span
	ID, Text, Audience                      string
	Version, Likes, Reposts, Replies        int
	Liked, Reposted, Saved, AuthorIsPrivate bool
}

// Surface is where posts were shown.
type Surface string

const (
	ByID      Surface = "post"      // Of is its id
	Profile   Surface = "profile"   // Of is the author
	Search    Surface = "search"    // Of is the word
	Thread    Surface = "thread"    // Of is the parent
	Community Surface = "community" // Of is its slug
	Feed      Surface = "feed"
	Favorites Surface = "favorites"
	// Elsewhere is any place that need not show any post in particular.
	Elsewhere Surface = "elsewhere"
)

// Read is a walk through some pages, none of which had an error.
type Read struct {
	Span
	Viewer  string
	Surface Surface
	Of      string
	Posts   []Post
	// Whole says that the last page was reached. Indexed says that the search index had caught up with what matches.
	Whole, Indexed bool
	// Final says that everything had settled, and Delayed that a search had said its index was behind.
	Final, Delayed bool
	// Forbidden says that the list was refused, and Absent that whatever it belongs to was null.
	Forbidden, Absent bool
	// Pushed says that a delta brought it. Its span begins when the subscription did.
	Pushed bool
	// Notified says that notifications led to its posts.
	Notified bool
}

type Notification struct {
	ID, Kind, Target string
	Actors           int
	IsRead           bool
}

// Inbox is a read of someone's first notifications, or of all once everything has settled.
type Inbox struct {
	Span
	Viewer        string
	Notifications []Notification
	Unread        int
	Final         bool
	// Named is everyone who was shown as an actor, and Asking those of the unread requests to follow.
	Named, Asking []string
}

// Delta is what a subscriber received. A SYNC holds the inbox that it then loaded.
type Delta struct {
	Span
	Viewer, Cursor, Kind string
	IDs                  []string
	Notifications        []Notification
}

type Bill struct {
	Trade, Currency, Amount string
	Revision                int
}

// BillWrite is a Write of a bill. Amounts are positive, and rise with the revision.
type BillWrite struct {
	Span
	Bill
	Merchant     string
	Acknowledged bool
}

// BillRead is a merchant's first bills, or all once everything has settled.
type BillRead struct {
	Span
	Merchant       string
	Bills          []Bill
	Partial, Final bool
}

// Summary is a merchant's totals, of which a currency may have several.
type Summary struct {
	Span
	Merchant string
	Totals   []Total
	Partial  bool
	// Listed is all the merchant's bills, once everything has settled.
	Listed []Bill
}

type Total struct {
	Currency string
	Count    int
	Amount   string
}

// Failure is an error in an answer.
type Failure struct {
	Span
	Code, Message string
	Retryable     bool
	// Refused says that a mutation was turned down and changed nothing, or that a private list was, which its Read records.
	Refused bool
	// LostUpload says that a file was missed which had been uploaded. The span then begins with the upload.
	LostUpload bool
}

// Episode is from the start of some faults until events flow again.
type Episode struct {
	Span
	// OneStoreDown says that a store was dead, frozen or wiped, and nothing else was wrong.
	OneStoreDown bool
	// SlowsServers says that a server may have been held up between a read and its answer.
	SlowsServers bool
}

// History may be added to from many goroutines.
type History struct {
	mu         sync.Mutex
	Writes     []Write
	Creations  []Creation
	Reads      []Read
	Inboxes    []Inbox
	Deltas     []Delta
	BillWrites []BillWrite
	BillReads  []BillRead
	Movements  []Movement
	Books      []Books
	Summaries  []Summary
	Failures   []Failure
	Restores   []Restore
	Episodes   []Episode
	// Waits holds every request's span.
	Waits []Span
	// Settled is when nothing was left to do in the background, if that came.
	Settled    time.Duration
	IsUpgraded bool
	// Owners holds the one moderator of each community, who never changes.
	Owners map[string]string
	// Calms are the moments, in order, by which every earlier request had either run or never would.
	Calms []time.Duration
}

// Add appends to one of the history's lists.
func Add[T any](h *History, list *[]T, entries ...T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*list = append(*list, entries...)
}

// Acts counts the acknowledged writes by kind, without those that undo something, and the posts that deltas showed.
func (h *History) Acts() map[string]int {
	acts := map[string]int{}
	count := func(kind string, happened bool) {
		if happened {
			acts[kind]++
		}
	}
	for _, write := range h.Writes {
		count(string(write.Kind), write.Acknowledged && write.Value != No)
	}
	for _, post := range h.Creations {
		count("quote", post.Post != "" && post.Quoted != "")
		count("picture", post.Post != "" && post.HasPicture)
	}
	for _, bill := range h.BillWrites {
		count("bill", bill.Acknowledged)
	}
	for _, read := range h.Reads {
		count("post in a delta", read.Pushed && len(read.Posts) > 0)
	}
	return acts
}

// Upgrade leaves unjudged what the earlier release showed, by its own rules, until a moment. What it acknowledged still counts.
func (h *History) Upgrade(moment time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.IsUpgraded = true
	h.Reads = slices.DeleteFunc(h.Reads, func(read Read) bool { return read.End < moment })
	h.Inboxes = slices.DeleteFunc(h.Inboxes, func(inbox Inbox) bool { return inbox.End < moment })
}
