package bench

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// BenchmarkSiteImport imports a million posts, or POSTS of them, by a hundredth as many people. No worker runs meanwhile.
func BenchmarkSiteImport(b *testing.B) {
	posts, err := strconv.Atoi(setting("POSTS", "1000000"))
	require.NoError(b, err)
	d, people := startSmall(b), posts/100
	d.work.stop()
	file, err := os.Create(filepath.Join(b.TempDir(), "site.ndjson"))
	require.NoError(b, err)
	random, out := rand.New(rand.NewPCG(1, 2)), bufio.NewWriter(file)
	// Every fifth post is a reply, and comes before its parent. Every tenth has a mention.
	for n := posts; n > 0; n-- {
		text, parent := fmt.Sprint("#topic", n%50), ""
		for range 20 {
			text += fmt.Sprint(" w", random.IntN(20_000))
		}
		if n%10 == 1 {
			text += fmt.Sprint(" @old", random.IntN(people))
		}
		if n%5 == 0 {
			parent = fmt.Sprintf(`, "parent": "p%d"`, max(1, n-1-random.IntN(100)))
		}
		fmt.Fprintf(out, `{"type": "post", "key": "p%d", "author": %d, "text": %q, "publishedAt": %q%s}`+"\n",
			n, random.IntN(people), text, may.Add(time.Duration(n-posts)*time.Minute).Format(time.RFC3339), parent)
	}
	for n := range people {
		fmt.Fprintf(out, `{"type": "person", "key": %d, "subject": "old%[1]d", "handle": "old%[1]d", "displayName": "Someone"}`+"\n", n)
	}
	require.NoError(b, cmp.Or(out.Flush(), file.Close()))
	for _, counted := range []string{"written", "unchanged"} {
		report, took, memory := d.run("import", "site", file.Name(), "--map", file.Name()+".map", "--json")
		require.EqualValues(b, posts, gjson.Get(report, `records.#(type=="post").`+counted).Int())
		say("%s: %v, %.0f posts a second, %.0f MB", counted, took, float64(posts)/took.Seconds(), memory)
	}
}
