package page

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzACursorOpensOnlyUnchangedAndInItsScope(f *testing.F) {
	f.Add(int64(1767225600000000), int64(42), int64(7), uint8(0), uint8(0), "")
	f.Add(int64(-1), int64(0), int64(0), uint8(20), uint8(1), "A")
	f.Add(int64(1), int64(1), int64(1), uint8(0), uint8(255), "AAAAAAAAAAAAAAAA")
	f.Add(int64(1), int64(1), int64(1), uint8(9), uint8(0), "\n")
	old, rotated, other := NewSealer("old"), NewSealer("new", "old"), NewSealer("new")
	f.Fuzz(func(t *testing.T, key, id, viewer int64, at, cut uint8, inserted string) {
		var opened Position
		cursor := old.Scope("feed", viewer).Seal(Position{key, id})
		require.True(t, rotated.Scope("feed", viewer).Open(cursor, &opened))
		require.Equal(t, Position{key, id}, opened)
		require.False(t, other.Scope("feed", viewer).Open(cursor, &opened), "another secret")
		require.False(t, old.Scope("feed", viewer+1).Open(cursor, &opened), "another viewer")
		require.False(t, old.Scope("inbox", viewer).Open(cursor, &opened), "another list")

		start := min(int(at), len(cursor))
		edited := cursor[:start] + inserted + cursor[min(start+int(cut), len(cursor)):]
		require.Equal(t, edited == cursor, rotated.Scope("feed", viewer).Open(edited, &opened), "%q", edited)
	})
}
