// Package explain follows one post or bill along the chain to where it should show, and names the first link that is broken.
// It only reads.
package explain

import (
	"fmt"
)

const byDesign = "Nothing is faulty: "

// Link is one step of the chain.
type Link struct {
	Name    string `json:"link"`
	Finding string `json:"finding"`
	// Remedy is set if the link is broken.
	Remedy string `json:"remedy,omitempty"`
	// isAbsent says that a table which readers rely on lacks the document.
	isAbsent bool
}

func (l Link) Broken() bool { return l.Remedy != "" }

func holds(format string, args ...any) Link { return Link{Finding: fmt.Sprintf(format, args...)} }

func (l Link) but(remedy string, args ...any) Link {
	l.Remedy = fmt.Sprintf(remedy, args...)
	return l
}

// Explanation is every link, in order.
type Explanation struct {
	// Place is where the chain ends, such as "the feed".
	Place string `json:"-"`
	Post  string `json:"post,omitempty"`
	Bill  string `json:"bill,omitempty"`
	Links []Link `json:"links"`
	// Shown says whether that place has it. It can even if a link is broken, since most readers fall back to PostgreSQL.
	Shown       bool  `json:"shown"`
	FirstBroken *Link `json:"firstBroken"`
}

func (e *Explanation) add(name string, link Link) {
	link.Name = name
	if e.Links = append(e.Links, link); link.Broken() && e.FirstBroken == nil {
		e.FirstBroken = &link
	}
}

// need adds a link without which nothing is shown.
func (e *Explanation) need(name string, link Link) {
	e.add(name, link)
	e.Shown = e.Shown && !link.Broken()
}
