-- One tenant of the web mix: a small blog.
CREATE TABLE users (
    id bigint PRIMARY KEY,
    email text NOT NULL UNIQUE,
    name text NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE posts (
    id bigint PRIMARY KEY,
    user_id bigint NOT NULL,
    slug text NOT NULL UNIQUE,
    title text NOT NULL,
    body text NOT NULL,
    views integer NOT NULL DEFAULT 0
);
CREATE TABLE comments (
    id bigint PRIMARY KEY,
    post_id bigint NOT NULL,
    user_id bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE events (
    id bigserial PRIMARY KEY,
    user_id bigint NOT NULL,
    kind text NOT NULL
);

INSERT INTO users SELECT n, 'user' || n || '@example.com', 'User ' || n FROM generate_series(1, 1000) n;
INSERT INTO posts
SELECT n, n % 1000 + 1, 'post-' || n, 'Post ' || n, repeat('text ', 40) FROM generate_series(1, 2000) n;
INSERT INTO comments SELECT n, n % 1000 + 1, n * 7 % 1000 + 1, repeat('text ', 10) FROM generate_series(1, 4000) n;

CREATE INDEX ON posts (user_id);
CREATE INDEX ON comments (post_id);
CREATE INDEX ON comments (user_id);
ANALYZE users, posts, comments;
