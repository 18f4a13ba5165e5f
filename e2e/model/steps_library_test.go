package model

import (
	"fmt"
	"maps"
)

func (g *game) save(p *person) *move {
	x, folder, more := g.somePost(p), pick(g, append(p.folders.newestFirst(), "")), ""
	if x == nil {
		return nil
	}
	if folder != "" {
		more = fmt.Sprintf(", folderId: %q", folder)
	}
	return p.callsHarmless(`addFavorite(postId: %q%s)`, x.id, more).onlyIf(p.sees(x)).then(func() {
		p.favorites.set(x, true, g.clock)
		p.filed[x] = folder
	})
}

func (g *game) unsave(p *person) *move {
	x := pick(g, p.favorites.newestFirst())
	if x == nil {
		return nil
	}
	return p.callsHarmless(`removeFavorite(postId: %q)`, x.id).then(func() {
		delete(p.favorites, x)
		delete(p.filed, x)
	})
}

func (g *game) newFolder(p *person) *move {
	return p.callsHarmless(`createFavoriteFolder(name: "f%d")`, g.clock).creates("folder", func(id string) { p.folders[id] = g.clock })
}

func (g *game) renameFolder(p *person) *move {
	folder := pick(g, p.folders.newestFirst())
	if folder == "" {
		return nil
	}
	return p.callsHarmless(`renameFavoriteFolder(id: %q, name: "f%d")`, folder, g.clock).then(func() {})
}

func (g *game) deleteFolder(p *person) *move {
	folder := pick(g, p.folders.newestFirst())
	if folder == "" {
		return nil
	}
	return p.callsHarmless(`deleteFavoriteFolder(id: %q)`, folder).then(func() {
		delete(p.folders, folder)
		maps.DeleteFunc(p.filed, func(_ *post, in string) bool { return in == folder })
	})
}

func (g *game) view(p *person) *move {
	x := g.somePost(p)
	if x == nil {
		return nil
	}
	return p.callsHarmless(`recordPostView(postId: %q)`, x.id).onlyIf(x.author == p || p.sees(x)).then(func() {
		// An author may open a post that is not published, but that does not count as a view.
		if x.published() {
			p.visits[x] = g.clock
		}
	})
}

func (g *game) forget(p *person) *move {
	x := pick(g, p.visits.newestFirst())
	if x == nil {
		return nil
	}
	return p.callsHarmless(`removeFromHistory(postIds: [%q])`, x.id).then(func() { delete(p.visits, x) })
}

func (g *game) clearHistory(p *person) *move {
	return p.callsHarmless(`clearHistory`).then(func() { clear(p.visits) })
}
