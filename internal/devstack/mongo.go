package devstack

import (
	"context"
	"errors"
	"syscall"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

var mongodb = server{
	name:    "mongo",
	derived: true,
	setting: "REFRACT_MONGO_URL",
	value:   mongoURL,
	command: func(in instance) command {
		return in.program("mongod", "--dbpath", in.data(), "--bind_ip", "127.0.0.1", "--port", in.port(),
			"--nounixsocket", "--quiet", "--wiredTigerCacheSizeGB", "0.5",
			// Collecting diagnostics is most of what an idle server does.
			"--setParameter", "diagnosticDataCollectionEnabled=false")
	},
	ping: pingMongo,
	quit: syscall.SIGTERM,
}

func mongoURL(in instance) string { return "mongodb://" + in.addr() + "/?directConnection=true" }

func pingMongo(ctx context.Context, in instance) error {
	client, err := mongo.Connect(options.Client().ApplyURI(mongoURL(in)))
	if err != nil {
		return err
	}
	return errors.Join(client.Ping(ctx, nil), client.Disconnect(ctx))
}
