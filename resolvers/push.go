package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/jobs/push"
)

func (r query) NotificationPreferences(ctx context.Context) ([]social.NotificationPreference, error) {
	return r.read.Inbox.Preferences(ctx)
}

func (r mutation) SetNotificationPreference(ctx context.Context, kind social.NotificationKind, inbox, push bool, onlyFromFollowed *bool) (*graph.InboxPayload, error) {
	return r.inboxPayload(ctx, r.write.Inboxes.SetPreference(ctx, social.NotificationPreference{Kind: kind, Inbox: inbox, Push: push, OnlyFromFollowed: lo.FromPtr(onlyFromFollowed)}))
}

func (r query) PushPublicKey(ctx context.Context) (*string, error) {
	key, err := r.write.Devices.PublicKey(ctx)
	return &key, err
}

func (r mutation) RegisterPushDevice(ctx context.Context, endpoint, p256dh, auth string) (*graph.PushDevicePayload, error) {
	return &graph.PushDevicePayload{Endpoint: endpoint}, r.write.Devices.Register(ctx, push.Device{Endpoint: endpoint, P256dh: p256dh, Auth: auth})
}

func (r mutation) UnregisterPushDevice(ctx context.Context, endpoint string) (*graph.PushDevicePayload, error) {
	return &graph.PushDevicePayload{Endpoint: endpoint}, r.write.Devices.Unregister(ctx, endpoint)
}
