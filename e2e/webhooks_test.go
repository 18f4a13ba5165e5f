package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/jobs/webhooks"
)

func TestWebhooksAreSignedRetriedLoggedAndReplayed(t *testing.T) {
	service := startReceiver(t)
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	endpoint := func(name string, events ...string) V {
		return V{"name": name, "url": service.URL + "/" + name, "secret": secret, "events": events}
	}
	service.answer("/slow", hangs)
	service.answer("/flaky", http.StatusInternalServerError)
	app := apptest.Start(t, apptest.Option{"WEBHOOKS": string(lo.Must(json.Marshal([]V{
		endpoint("slow", "*"), endpoint("crm", "PostPublished", "PostLiked"), endpoint("flaky", "PostPublished"), endpoint("native", "PushRequested"),
	})))})
	bodies := func(path string, count int) []gjson.Result {
		app.Eventually(path+" has its deliveries", func() bool { return len(service.got(path)) >= count })
		return xslices.Map(service.got(path), func(delivery received) gjson.Result {
			require.NoError(t, lo.Must(standardwebhooks.NewWebhook(secret)).Verify(delivery.body, delivery.header))
			require.NotRegexp(t, "durian|benjamin", string(delivery.body), "ids only")
			return gjson.ParseBytes(delivery.body)
		})
	}
	ana, ben := app.SignUp("ana"), app.SignUp("benjamin")
	post := ana.Post("durian")
	ben.Like(post)

	require.ElementsMatch(t, []string{fmt.Sprintf(`["PostPublished",%q]`, post), fmt.Sprintf(`["PostLiked",%q,%q]`, post, ben.ID)},
		xslices.Map(bodies("/crm", 2), func(body gjson.Result) string { return body.Get("[type,data.id,data.userId]").Raw }))
	require.Equal(t, []string{ana.ID, "LIKE", ben.ID, post, "1"}, apptest.Strings("data.[userId,kind,actorId,targetId,unreadCount]", bodies("/native", 1)...))

	hooks := app.Stores().Webhooks()
	logged := func(name, status string) []webhooks.Delivery {
		return lo.Must(hooks.Log(t.Context(), webhooks.Choice{Endpoint: name, Status: status}, 0, 100))
	}
	require.Empty(t, logged("slow", "DELIVERED"))
	bodies("/flaky", 2)
	app.Eventually("its tries run out", func() bool {
		app.Exec(`UPDATE webhook_deliveries SET attempts = 99, due_at = now() WHERE endpoint = 'flaky' AND status = 'PENDING'`)
		return len(logged("flaky", "FAILED")) == 1
	})
	require.Equal(t, "500", logged("flaky", "FAILED")[0].Answer)

	service.answer("/flaky", http.StatusNoContent)
	require.Equal(t, 1, lo.Must(hooks.Replay(t.Context(), webhooks.Choice{Endpoint: "flaky"}, time.Time{}, nil)))
	app.Eventually("the replay arrives", func() bool { return len(logged("flaky", "DELIVERED")) == 1 })
	require.Len(t, lo.UniqBy(service.got("/flaky"), func(r received) string { return r.header.Get("Webhook-Id") }), 1)

	app.Publish(app.History()...)
	app.CatchUp()
	require.Len(t, logged("crm", ""), 2, "a repeated event is no new delivery")
}
