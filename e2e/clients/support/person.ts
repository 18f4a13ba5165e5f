import { graphql } from "../examples/__generated__/index.ts";
import { run, tokenFor, unique } from "./api.ts";

const SignUp = graphql(`
  mutation SignUp($handle: String!) {
    createProfile(input: { handle: $handle, displayName: $handle }) { user { id } }
  }
`);

const Publish = graphql(`
  mutation Publish($text: String!) {
    createPost(input: { text: $text }) { post { id } }
  }
`);

const Inbox = graphql(`
  query Inbox {
    inboxBadge { unreadCount }
    inbox { deltaCursor }
  }
`);

export const Like = graphql(`
  mutation Like($postId: ID!) {
    setLiked(postId: $postId, liked: true) { post { id likeCount viewerHasLiked } }
  }
`);

/** Someone new, whom no other test knows. */
export class Person {
  private constructor(
    readonly handle: string,
    readonly id: string,
  ) {}

  static async signUp(): Promise<Person> {
    const handle = unique("person");
    return new Person(handle, (await run(handle, SignUp, { handle })).createProfile.user.id);
  }

  readonly getToken = () => tokenFor(this.handle);

  async publish(text: string): Promise<string> {
    return (await run(this.handle, Publish, { text })).createPost.post.id;
  }

  /** Publishes five posts, and returns their texts in the order of a feed. */
  async fillFeed(): Promise<string[]> {
    const texts = ["one", "two", "three", "four", "five"];
    for (const text of texts) {
      await this.publish(text);
    }
    return texts.toReversed();
  }

  async inbox() {
    const { inbox, inboxBadge } = await run(this.handle, Inbox, {});
    return { deltaCursor: inbox?.deltaCursor ?? "", unreadCount: inboxBadge?.unreadCount };
  }
}
