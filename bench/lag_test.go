package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/refract/refract/e2e/apptest"
)

// BenchmarkLag times a write on an idle system, from its request until its effect shows.
func BenchmarkLag(b *testing.B) {
	app := apptest.Start(b)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
	stream := ana.Subscribe(nil)
	stream.Next()
	app.CatchUp()

	random := rand.New(rand.NewPCG(1, 1))
	var searchable, delivered timings
	for n := 0; b.Loop(); n++ {
		var post string
		word := fmt.Sprint("word", n)
		// Without a random pause, each write would meet the polls and the index's refresh at the same point.
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
		searchable.measure(func() {
			post = ana.Post(word)
			app.Eventually("the post is found", func() bool { return len(ben.Find(word)) == 1 })
		})
		delivered.measure(func() {
			ben.Like(post)
			stream.Next()
		})
	}
	searchable.report(b, "search")
	delivered.report(b, "delta")
}
