package search

import (
	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/projections"
	"github.com/refract/refract/projections/cards"
)

// steadyScore is BM25 without the statistics of the whole index. With them, every
// new post would shift all scores, and a cursor would repeat or skip hits.
const steadyScore = `double tf = doc.freq; return query.boost * tf / (tf + 0.3 + 0.03 * doc.length);`

var postIndex = object{
	"settings": object{"similarity": object{"default": object{"type": "scripted", "script": object{"source": steadyScore}}}},
	"mappings": object{"dynamic": "strict", "properties": object{
		"id":          object{"type": "long"},
		"author":      object{"type": "keyword"},
		"visibility":  object{"type": "keyword"},
		"publishedAt": object{"type": "long"},
		// Pairs of words are indexed too, which makes a Chinese phrase as quick as a word.
		"text": object{"type": "text", "analyzer": "whitespace", "index_phrases": true},
	}},
}

func postDocument(post *cards.Post) any {
	return object{
		"id": post.ID, "author": post.AuthorID, "visibility": post.Visibility,
		"publishedAt": post.PublishedAt.UnixMicro(), "text": spaced(post.Text),
	}
}

// Posts is the index of published posts.
type Posts struct {
	index *docstore.Index
	main  *pg.DB
}

func NewPosts(stores projections.Stores) *Posts {
	return &Posts{stores.Elastic.Index(projections.Generation("post_search"), postIndex), stores.Main}
}

func (p *Posts) Projection() projections.Runner {
	return cards.Posts.Into(p.index, p.main, postDocument)
}

// Find returns the posts that hold every part of the query, the most relevant first.
func (p *Posts) Find(viewer social.UserID, query string) (page.Fetch[Hit], error) {
	if err := checkQuery(query); err != nil {
		return nil, err
	}
	parts := phrases("text", query)
	if len(parts) == 0 {
		parts = []object{{"match_none": object{}}}
	}
	return hits(p.index, ident.Post, object{"bool": object{"must": parts, "filter": withinAudience(viewer)}},
		object{"_score": "desc"}, object{"publishedAt": "desc"}, object{"id": "desc"}), nil
}

// withinAudience spares the gate the posts whose own audience rules the viewer out.
func withinAudience(viewer social.UserID) object {
	closed := []social.Visibility{social.Private}
	if viewer == 0 {
		closed = append(closed, social.Followers)
	}
	open := object{"bool": object{"must_not": object{"terms": object{"visibility": closed}}}}
	return object{"bool": object{"should": []object{open, term("author", viewer)}}}
}
