package e2e

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	product "github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
)

func TestEveryStoreBehindTLSAndAPassword(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers()
	database, err := url.Parse(app.Settings.DatabaseURL)
	require.NoError(t, err)
	databasePassword, _ := database.User.Password()
	ours := newAuthority(t)
	postgres, search := ours.securePostgres(t, database.Host), ours.secureSearch(t, app.Settings.SearchURL)
	mongo, redis, kafka := ours.startMongo(app), ours.startRedis(app), ours.startKafka(t)

	// secured adds a typo to every password.
	secured := func(ca, typo, mechanism string) product.Settings {
		as := func(user, password string) string { return url.UserPassword(user, password+typo).String() + "@" }
		s, files := app.Settings, "tls_ca_file="+ca+"&tls_cert_file="+ours.Pair+"&tls_key_file="+ours.Pair
		s.DatabaseURL = "postgres://" + as(database.User.Username(), databasePassword) + postgres + database.Path +
			"?sslmode=verify-full&sslrootcert=" + ca + "&sslcert=" + ours.Pair + "&sslkey=" + ours.Pair
		s.MongoURL = "mongodb://" + as("refract", storePassword) + mongo + "/?tlsCAFile=" + ca + "&tlsCertificateKeyFile=" + ours.Pair
		s.RedisURL = "rediss://" + as("refract", storePassword) + redis + "/1?pool_size=4&" + files
		s.SearchURL = "https://" + as("refract", storePassword) + search + "/?" + files
		s.KafkaBrokers = "kafka+ssl://" + as("by-"+mechanism, storePassword) + kafka + "?sasl_mechanism=" + mechanism + "&" + files
		if mechanism == "PLAIN" { // this round also tests the search engine's other kind of credentials
			s.SearchURL, s.SearchAPIKey = "https://"+search+"?"+files, storePassword+typo
		}
		return s
	}
	failures := func(s product.Settings) map[string]string {
		stores, err := product.Open(s)
		require.NoError(t, err)
		defer stores.Close()
		found := map[string]string{}
		for _, store := range stores.Health(t.Context()).Stores {
			if !store.Up {
				found[store.Name] = store.Error
				assert.NotRegexp(t, "hunter2|"+databasePassword, store.Error)
			}
		}
		return found
	}

	for _, mechanism := range saslMechanisms {
		app.Eventually("all stores are up with "+mechanism, func() bool { return len(failures(secured(ours.CA, "", mechanism))) == 0 })
	}
	wrongPassword, unknownCA := failures(secured(ours.CA, "x", "PLAIN")), failures(secured(newAuthority(t).CA, "", "PLAIN"))
	for store, cause := range map[string]string{
		"postgres": "password authentication failed", "mongo": "AuthenticationFailed", "redis": "WRONGPASS", "search": "401 security_exception", "kafka": "SASL",
	} {
		assert.Contains(t, wrongPassword[store], cause, store)
		assert.Contains(t, unknownCA[store], "certificate signed by unknown authority", store)
	}

	app.Settings = secured(ours.CA, "", "SCRAM-SHA-512")
	app.URL = app.Serve()
	app.StartWorkers()
	defer app.StopWorkers()
	ana := app.SignUp("ana")
	post := ana.Post("sealed on the wire")
	app.Eventually("the post has come through Kafka, and MongoDB answers", func() bool {
		return ana.Try(apptest.SearchQuery, V{"query": "sealed"}).Get("data.searchPosts.edges.0.node.id").Str == post &&
			ana.Try(apptest.FeedQuery).Get("data.feed.scan.source").Str == "PROJECTION"
	})
}
