package docstore

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/elastic/go-elasticsearch/v8/esapi"
	"github.com/samber/lo"
)

// withWrittenAt puts the time before a body's own fields. The engine keeps a source byte for byte, so withoutWrittenAt gives the body back.
func withWrittenAt(body []byte) json.RawMessage {
	source := fmt.Appendf(nil, `{%q:%d`, writtenAtField, time.Now().UnixMilli())
	if string(body) != "{}" {
		source = append(source, ',')
	}
	return append(source, body[1:]...)
}

var writtenAtPrefix = regexp.MustCompile(`^\{"` + writtenAtField + `":\d+,?`)

func withoutWrittenAt(source []byte) []byte { return writtenAtPrefix.ReplaceAll(source, []byte("{")) }

func (x *Index) mappings() Object {
	mappings := maps.Clone(x.definition["mappings"].(Object))
	fields := maps.Clone(mappings["properties"].(Object))
	fields[writtenAtField] = Object{"type": "long"}
	mappings["properties"] = fields
	return mappings
}

type storedMappings struct {
	Meta struct {
		Eras map[string]string `json:"eras"`
	} `json:"_meta"`
	Properties map[string]struct{} `json:"properties"`
}

func (x *Index) storedMappings(ctx context.Context) (storedMappings, error) {
	var indexes map[string]struct{ Mappings storedMappings }
	err := x.engine.do(ctx, esapi.IndicesGetMappingRequest{Index: []string{x.fullName(ctx)}}, &indexes)
	return indexes[x.fullName(ctx)].Mappings, err
}

// putMappings adds to what the index has.
func (x *Index) putMappings(ctx context.Context, mappings Object) error {
	body, err := jsonLines(mappings)
	if err != nil {
		return err
	}
	return x.engine.do(ctx, esapi.IndicesPutMappingRequest{Index: []string{x.fullName(ctx)}, Body: body}, nil)
}

// addMissingFields lets an index of an older shape be searched by new fields, in the documents that are put from now on.
func (x *Index) addMissingFields(ctx context.Context) error {
	stored, err := x.storedMappings(ctx)
	missing := x.mappings()["properties"].(Object)
	maps.DeleteFunc(missing, func(field string, _ any) bool { _, has := stored.Properties[field]; return has })
	if err != nil || len(missing) == 0 {
		return err
	}
	return x.putMappings(ctx, Object{"properties": missing})
}

func (x *Index) Eras(ctx context.Context) (map[string]string, error) {
	stored, err := x.storedMappings(ctx)
	return lo.CoalesceMapOrEmpty(stored.Meta.Eras), lo.Ternary(isNotFound(err), nil, err)
}

func (x *Index) SetEras(ctx context.Context, eras map[string]string) error {
	return x.putMappings(ctx, Object{"_meta": Object{"eras": eras}})
}
