package docstore

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"
	"github.com/elastic/go-elasticsearch/v8/esapi"

	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/storeurl"
)

// Elastic is an Elasticsearch or OpenSearch cluster. It uses esapi over a bare
// transport, since the full client refuses to talk to OpenSearch.
type Elastic struct {
	transport *elastictransport.Client
	http      *http.Transport
	prefix    string
	shards    int
	guard     *guard.Guard
	pointers  *Pointers
}

// Object is a JSON object in a request.
type Object = map[string]any

// OpenElastic does not connect. The namespace is the prefix of each index's name, and shards applies to new indexes.
func OpenElastic(address, apiKey, namespace string, shards int, timeout time.Duration, pointers *Pointers) (*Elastic, error) {
	node, hosts, secure, err := parseNode(address)
	if err != nil {
		return nil, err
	}
	if apiKey != "" && node.User != nil {
		return nil, errors.New("it has a user, and an API key is set too: keep one")
	}
	connections := http.DefaultTransport.(*http.Transport).Clone()
	connections.MaxIdleConnsPerHost, connections.TLSClientConfig = 32, secure
	transport, err := elastictransport.NewClient(elastictransport.WithURLs(node), elastictransport.WithAPIKey(apiKey),
		elastictransport.WithTransport(&nodes{RoundTripper: connections, hosts: hosts}), elastictransport.WithDisableRetry())
	if err != nil {
		return nil, fmt.Errorf("open search: %w", err)
	}
	e := &Elastic{transport: transport, http: connections, prefix: namespace + "-", shards: shards, pointers: pointers}
	e.guard = &guard.Guard{Store: "search", Timeout: timeout, IsOutage: isOutage, Diagnose: diagnoseSearch, Ping: e.requireWritable}
	return e, nil
}

// parseNode returns the URL of the first host, and all hosts.
func parseNode(address string) (*url.URL, []string, *tls.Config, error) {
	u, err := storeurl.Parse(address)
	if err != nil {
		return nil, nil, nil, err
	}
	secure, err := u.TakeTLS("https")
	switch {
	case err != nil:
		return nil, nil, nil, err
	case u.Scheme != "http" && u.Scheme != "https" || slices.Contains(u.Hosts, ""):
		return nil, nil, nil, errors.New("it needs http:// or https://, and a host")
	case len(u.Options) > 0:
		return nil, nil, nil, errors.New("the only options are " + storeurl.TLSOptions)
	}
	hosts := u.Hosts
	u.Hosts = hosts[:1]
	node, err := url.Parse(strings.TrimSuffix(u.String(), "/"))
	return node, hosts, secure, err
}

func (e *Elastic) Close() {
	e.guard.Close()
	e.http.CloseIdleConnections()
}

// Ping fails unless the engine answers, and none of our indexes is closed to writes.
func (e *Elastic) Ping(ctx context.Context) error { return e.guard.Check(ctx, e.guard.Ping) }

// requireWritable asks only about our own indexes, which needs no cluster privilege.
func (e *Elastic) requireWritable(ctx context.Context) error {
	var indexes map[string]struct{ Settings map[string]string }
	blocks := []string{"index.blocks.write", "index.blocks.read_only", "index.blocks.read_only_allow_delete"}
	if err := e.send(ctx, esapi.IndicesGetSettingsRequest{Index: []string{e.prefix + "*"}, Name: blocks, FlatSettings: new(true)}, &indexes); err != nil {
		return err
	}
	for name, index := range indexes {
		for block, value := range index.Settings {
			if value == "true" {
				return fmt.Errorf("%w: %s has %s", errReadOnly, name, block)
			}
		}
	}
	return nil
}

// refusal is an error reply. It leaves out the engine's reason, which can quote users' text.
type refusal struct {
	Status int `json:"status"`
	Cause  struct {
		Type string `json:"type"`
	} `json:"error"`
}

func (r *refusal) Error() string { return fmt.Sprintf("status %d %s", r.Status, r.Cause.Type) }

// Is blames a document only when the engine does. A bare 400 may come from a proxy
// or a broken alias, and taking that for a bad event would park every good one.
func (r *refusal) Is(target error) bool {
	return target == ErrRejected && slices.Contains(
		[]string{"mapper_parsing_exception", "document_parsing_exception", "strict_dynamic_mapping_exception"}, r.Cause.Type)
}

// do sends a request, and decodes a successful reply unless reply is nil.
func (e *Elastic) do(ctx context.Context, request esapi.Request, reply any) error {
	return e.guard.Do(ctx, func(ctx context.Context) error { return e.send(ctx, request, reply) })
}

func (e *Elastic) send(ctx context.Context, request esapi.Request, reply any) error {
	response, err := request.Do(ctx, e.transport)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	decoder := json.NewDecoder(response.Body)
	if response.IsError() {
		refused := &refusal{Status: response.StatusCode}
		_ = decoder.Decode(refused) // the status is enough when the body is not the engine's
		return refused
	}
	if reply == nil {
		reply = &struct{}{}
	}
	err = decoder.Decode(reply)
	if answer, ok := reply.(partial); ok && err == nil {
		return answer.shortfall()
	}
	return err
}

// jsonLines encodes each value on a line of its own.
func jsonLines(values ...any) (*bytes.Buffer, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return &body, nil
}
