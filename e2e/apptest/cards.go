package apptest

import "github.com/stretchr/testify/require"

// ServeWithFactsOf starts a server that knows the facts of an author and their posts, but holds none of the cards.
// Only such a server asks Redis and MongoDB for them.
func (a *App) ServeWithFactsOf(author *Person, posts ...string) (url string) {
	a.T.Helper()
	if a.outsider == nil {
		a.outsider = a.SignUp("outsider")
	}
	a.outsider.Block(author)
	url = a.Serve()
	for _, post := range posts {
		require.False(a.T, a.outsider.At(url).Sees(post))
	}
	return url
}
