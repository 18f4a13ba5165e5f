package text

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/xurls/v2"
)

const (
	// sentenceMarks end a link. A URL may hold them, but Chinese and Japanese put no space after one.
	sentenceMarks = "，。、！？；：｡､"
	// maxLinksInRun keeps the time linear: to find one link, the pattern may read to the end of the run.
	maxLinksInRun = 4
)

// urlSigns hides from the pattern two signs that it ends a link at, and that browsers leave in a copied URL.
var urlSigns = strings.NewReplacer("|", "_", "^", "_")

// Links tells which parts of a text are URLs, with or without a scheme, or email addresses.
// The pattern is slow, so it reads only the runs between spaces that it is asked about.
type Links struct {
	text string
	// start and end bound the run that was read last, and links are relative to its start.
	start, end int
	links      [][]int
}

func LinksIn(value string) *Links { return &Links{text: value} }

// Cover reports whether the byte at an offset is inside a link. Offsets must not decrease from call to call.
func (l *Links) Cover(offset int) bool {
	if offset >= l.end {
		l.start = len(strings.TrimRightFunc(l.text[:offset], isInRun))
		l.end = len(l.text) - len(strings.TrimLeftFunc(l.text[offset:], isInRun))
		l.links = findLinks(l.text[l.start:l.end])
	}
	return slices.ContainsFunc(l.links, func(link []int) bool { return l.start+link[0] <= offset && offset < l.start+link[1] })
}

// AllLinks yields the start and the end of each link, in bytes.
func AllLinks(value string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		offset := 0
		for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !isInRun(r) }) {
			offset += strings.Index(value[offset:], run)
			last := 0
			for _, link := range findLinks(run) {
				if link[0] >= last && !yield(offset+link[0], offset+link[1]) {
					return
				}
				last = max(last, link[1])
			}
			offset += len(run)
		}
	}
}

func isInRun(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(sentenceMarks, r) }

func findLinks(run string) [][]int {
	if !strings.ContainsAny(strings.TrimRight(run, ".:"), ".:") {
		return nil
	}
	links := xurls.Relaxed().FindAllStringIndex(urlSigns.Replace(run), maxLinksInRun)
	if len(links) == maxLinksInRun {
		// The rest may hold more links, so none of it counts as plain text.
		links[maxLinksInRun-1][1] = len(run)
	}
	for _, link := range links {
		if continuesURL(run[link[0]:link[1]], run[link[1]:]) {
			link[1] = len(run)
		}
	}
	return links
}

// continuesURL reports whether more of a URL follows where the pattern ended it, as it does at a quote or an unpaired bracket.
func continuesURL(link, rest string) bool {
	markup := strings.IndexAny(rest, "@＠#＃")
	return markup >= 0 && strings.Contains(link, "/") && strings.ContainsAny(rest[:markup], "/&=")
}
