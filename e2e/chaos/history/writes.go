package history

// allowed judges whether those whose writes were acknowledged had the right to make them.
func (j *judge) allowed() {
	for _, post := range j.history.Creations {
		switch {
		case post.Post == "":
		case post.Parent != "" && !j.mayTouch(post.Author, j.posts[post.Parent], post.Span):
			j.broke("P1", post.Span, "%s replied to %s, from which they were shut out", post.Author, post.Parent)
		case post.Quoted != "" && !j.mayTouch(post.Author, j.posts[post.Quoted], post.Span):
			j.broke("P1", post.Span, "%s quoted %s, from which they were shut out", post.Author, post.Quoted)
		case !j.isActive(maybe, post.Author, post.Span):
			j.broke("P1", post.Span, "%s posted while suspended", post.Author)
		case !j.mayPostIn(post, post.Span):
			j.broke("P1", post.Span, "%s posted in %s without being a member", post.Author, post.Community)
		}
	}
	for _, write := range j.history.Writes {
		if !write.Acknowledged {
			continue
		}
		if (write.Kind == Likes || write.Kind == Reposts) && write.Value == Yes && !j.mayTouch(write.A, j.posts[write.B], write.Span) {
			j.broke("P1", write.Span, "%s %s %s, from which they were shut out", write.A, write.Kind, write.B)
		}
		if post := j.posts[write.A]; j.republishes(write, post) && !j.mayChange(post, write.Span) {
			j.broke("P1", write.Span, "%s changed %s after they were shut out of its audience", post.Author, post.Post)
		}
	}
}

func (j *judge) mayTouch(actor string, post Creation, at Span) bool {
	return j.exists(maybe, post.Post, at) && j.takesPart(maybe, actor, post, at)
}

func (j *judge) mayPostIn(post Creation, at Span) bool {
	return post.Community == "" || j.isSet(maybe, circle(post.Author, post), at)
}

func (j *judge) mayChange(post Creation, at Span) bool {
	return j.exists(maybe, post.Post, at) && j.mayPostIn(post, at) && j.admits(maybe, post.Author, post, at) && j.unblockedIn(maybe, post.Author, post, at)
}

// republishes is true of an edit, and of a return from the trash. To restore what is not in the trash does nothing, and is never refused.
func (j *judge) republishes(write Write, post Creation) bool {
	if write.Kind == Text {
		return write.Span != post.Span
	}
	before := Span{write.Begin - 1, write.Begin - 1}
	return write.Kind == Trashed && write.Value == No && j.isSet(surely, write.Fact, before) && !j.during(write.Span)
}
