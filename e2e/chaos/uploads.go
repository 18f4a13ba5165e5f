package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/e2e/chaos/history"
)

func (p *person) upload(ctx context.Context, contentType string, content []byte) (id string, err error) {
	p.uploadedAt = p.world.now()
	a := p.ask(ctx, `mutation($type: String!, $bytes: Int!) { createUpload(contentType: $type, bytes: $bytes) { uploadId url } }`, object{"type": contentType, "bytes": len(content)})
	if a.err != nil {
		return "", a.err
	}
	response, err := web.Do(lo.Must(http.NewRequestWithContext(ctx, http.MethodPut, a.data.Get("url").Str, bytes.NewReader(content))))
	if err != nil {
		return "", err
	}
	return a.data.Get("uploadId").Str, cmp.Or(response.Body.Close(), lo.Ternary(response.StatusCode < 300, nil, errors.New(response.Status)))
}

func (p *person) postPicture(ctx context.Context) error {
	var picture bytes.Buffer
	lo.Must0(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))))
	id, err := p.upload(ctx, "image/png", picture.Bytes())
	if err != nil {
		return err
	}
	return p.create(ctx, draft{word: p.topic(), audience: p.audience(), picture: id})
}

// checkPictures is for when nothing changes any more: each is then ready, and can be fetched.
func (p *person) checkPictures(ctx context.Context) error {
	for _, post := range lo.Filter(p.own, func(post ownPost, _ int) bool { return post.hasPicture }) {
		a := p.retry(ctx, `query($id: ID!) { post(id: $id) { media { status url } } }`, object{"id": post.id})
		if a.err != nil {
			return a.err
		}
		if !a.data.IsObject() { // which a restore has taken
			continue
		}
		content, _ := fetch(lo.Must(http.NewRequestWithContext(ctx, http.MethodGet, a.data.Get("media.0.url").Str, nil)))
		if _, _, err := image.DecodeConfig(bytes.NewReader(content)); err != nil || a.data.Get("media.0.status").Str != "READY" {
			history.Add(p.world.history, &p.world.history.Failures, history.Failure{Span: a.Span, Code: "a broken picture", Message: post.id + " " + a.data.Raw})
		}
	}
	return nil
}

// importStatement uploads some bills, and waits until they are imported or a restore has taken the import away.
func (p *person) importStatement(ctx context.Context) error {
	w, merchant := p.world, pick(p.random, p.world.merchants...)
	var bills []history.BillWrite
	var file strings.Builder
	file.WriteString("trade_id,kind,status,gross,currency,trade_time,description\n")
	for range 10 {
		bill, at := p.complete(p.newBill(merchant))
		bills = append(bills, bill)
		fmt.Fprintf(&file, "%s,PAYMENT,SUCCEEDED,%s,%s,%s,%[1]s.\n", bill.Trade, bill.Amount, bill.Currency, at.Format(time.RFC3339))
	}
	id, err := p.upload(ctx, "text/csv", []byte(file.String()))
	if err != nil {
		return nil //nolint:nilerr // nothing has begun
	}
	a := p.ask(ctx, `mutation($m: ID!, $id: ID!) { createStatementImport(input: {merchantId: $m, uploadIds: [$id], side: BILLS}) { id status } }`, object{"m": merchant, "id": id})
	span, job := history.Span{Begin: p.uploadedAt}, a.data.Get("id").Str
	err = await(ctx, func() error {
		if job != "" {
			a = p.ask(ctx, `query($id: ID!) { node(id: $id) { ... on StatementImport { status finishedAt rowsRejected problems } } }`, object{"id": job})
		}
		return lo.Ternary(job == "" || a.err == nil && (!a.data.IsObject() || a.data.Get("finishedAt").Str != ""), nil, errors.New("an import does not end"))
	})
	span.End = w.now()
	isDone := job != "" && a.data.Get("finishedAt").Str != "" && a.data.Get("problems.#").Int() == 0
	if job != "" && !isDone {
		history.Add(w.history, &w.history.Failures, history.Failure{Span: span, Message: "an import ended as " + a.data.Raw, LostUpload: true})
	}
	for _, bill := range bills {
		bill.Span, bill.Acknowledged = span, isDone
		history.Add(w.history, &w.history.BillWrites, bill)
	}
	return err
}
