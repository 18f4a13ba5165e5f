// Package webhooks sends events to the operator's services, signed as Standard Webhooks. A consumer stores
// a delivery for each, and each endpoint has a job of its own, so that a slow one delays no other.
package webhooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/text"
)

// PushRequested is no event of a topic. It asks the operator's own sender for one push.
const PushRequested event.Name = "PushRequested"

// Endpoint is one of the operator's services. Only a setting names one, so it may be on a private network.
type Endpoint struct {
	Name, URL, Secret string
	// Events are names, or "*" for all.
	Events []event.Name
	signer *standardwebhooks.Webhook
}

func (e Endpoint) takes(name event.Name) bool {
	return slices.Contains(e.Events, name) || slices.Contains(e.Events, "*")
}

type Endpoints []Endpoint

var namePattern = regexp.MustCompile(`^[a-z0-9_]{1,40}$`)

// UnmarshalText reads a JSON list. No error quotes a secret or a URL.
func (all *Endpoints) UnmarshalText(list []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(list))
	if decoder.DisallowUnknownFields(); decoder.Decode((*[]Endpoint)(all)) != nil {
		return errors.New(`it must be JSON such as [{"name": "crm", "url": "https://…", "secret": "whsec_…", "events": ["PostPublished"]}]`)
	}
	for i := range *all {
		e := &(*all)[i]
		unknown := lo.Reject(e.Events, func(name event.Name, _ int) bool { return name.IsKnown() || name == PushRequested || name == "*" })
		var err error
		switch e.signer, err = standardwebhooks.NewWebhook(e.Secret); {
		case !namePattern.MatchString(e.Name) || slices.ContainsFunc((*all)[:i], func(other Endpoint) bool { return other.Name == e.Name }):
			return errors.New("each needs a name of its own, of up to 40 lower-case letters, digits and underscores")
		case text.CheckURL("", e.URL) != nil:
			return fmt.Errorf("%s needs an http or https url", e.Name)
		case err != nil || len(strings.TrimPrefix(e.Secret, "whsec_")) < 32:
			return fmt.Errorf("the secret of %s must be whsec_ and at least 24 bytes in base64", e.Name)
		case len(e.Events) == 0:
			return fmt.Errorf("%s names no events", e.Name)
		case len(unknown) > 0:
			return fmt.Errorf("%s names the event %q, which does not exist", e.Name, unknown[0])
		}
	}
	return nil
}

// Take reports whether any endpoint wants an event.
func (all Endpoints) Take(name event.Name) bool {
	return slices.ContainsFunc(all, func(e Endpoint) bool { return e.takes(name) })
}
