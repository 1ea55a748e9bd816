package dev.headroom.bench;

import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Traffic like that of a multi-tenant Rails application with query tags. Values are in the text, and nothing is
 * prepared.
 *
 * @param tagsRepeat a tag names one of a few actions, as by default, and not the request, which makes each text new
 */
record WebMix(boolean tagsRepeat) implements Load {
    private static final int ACTIONS = 3;
    private static final int TENANTS = 50;
    private static final int CLIENTS_PER_TENANT = 5;
    private static final int READ_PERCENT = 90;

    /** Every id up to this one has a user, a post and a comment. */
    private static final int IDS = 1000;

    private static final List<String> ON_CONNECT = List.of(
            "SET client_min_messages TO 'warning'",
            "SET standard_conforming_strings = on",
            "SET intervalstyle = iso_8601",
            "SET SESSION timezone TO 'UTC'",
            "SET search_path TO public");

    private static final List<String> READS = List.of(
            "SELECT users.* FROM users WHERE users.id = # LIMIT 1",
            "SELECT users.* FROM users WHERE users.email = 'user#@example.com' LIMIT 1",
            "SELECT 1 AS one FROM users WHERE users.email = 'new#@example.com' LIMIT 1",
            "SELECT users.* FROM users WHERE users.id IN (#, 17, 230, 941)",
            "SELECT users.name FROM users WHERE users.id >= # ORDER BY users.id ASC LIMIT 10",
            "SELECT posts.* FROM posts WHERE posts.id = # LIMIT 1",
            "SELECT posts.* FROM posts WHERE posts.slug = 'post-#' LIMIT 1",
            "SELECT posts.* FROM posts WHERE posts.user_id = # ORDER BY posts.id DESC LIMIT 5",
            "SELECT posts.id, posts.title FROM posts WHERE posts.id < # ORDER BY posts.id DESC LIMIT 20",
            "SELECT COUNT(*) FROM posts WHERE posts.user_id = #",
            "SELECT SUM(posts.views) FROM posts WHERE posts.user_id = #",
            "SELECT posts.title, users.name FROM posts INNER JOIN users ON users.id = posts.user_id WHERE posts.id = #",
            "SELECT comments.* FROM comments WHERE comments.id = # LIMIT 1",
            "SELECT comments.* FROM comments WHERE comments.post_id = # ORDER BY comments.id ASC",
            "SELECT COUNT(*) FROM comments WHERE comments.post_id = #",
            "SELECT DISTINCT comments.post_id FROM comments WHERE comments.user_id = #");

    private static final List<String> WRITES = List.of(
            "UPDATE users SET seen_at = now() WHERE users.id = #",
            "UPDATE posts SET views = COALESCE(views, 0) + 1 WHERE posts.id = #",
            "UPDATE comments SET body = 'edited #' WHERE comments.id = #",
            "INSERT INTO events (user_id, kind) VALUES (#, 'login') RETURNING id");

    @Override
    public int clients() {
        return TENANTS * CLIENTS_PER_TENANT;
    }

    @Override
    public int tenants() {
        return TENANTS;
    }

    @Override
    public void prepare(Rig rig) throws IOException, SQLException {
        if (!rig.administer("SELECT 1 FROM pg_database WHERE datname = '" + database(0) + "'")
                .isEmpty()) {
            return;
        }
        rig.createDatabase(database(0), "template1");
        try (Connection connection = rig.direct(Login.TRUST).connect(database(0))) {
            Clients.execute(connection, Rig.resource("web-mix.sql"));
        }
        for (int tenant = 1; tenant < TENANTS; tenant++) {
            rig.createDatabase(database(tenant), database(0));
        }
    }

    @Override
    public Tally run(Rig rig, Endpoint endpoint, int seconds, Mark connected)
            throws IOException, SQLException, InterruptedException {
        try (var clients = new Clients(endpoint)) {
            for (int client = 0; client < clients(); client++) {
                clients.connect(database(client % TENANTS), ON_CONNECT);
            }
            connected.reached();
            return clients.run(seconds, 1, this::request);
        }
    }

    private static String database(int tenant) {
        return "web" + tenant;
    }

    private void request(Connection connection, SplittableRandom random) throws SQLException {
        // The clock keeps a tag from recurring in the next run, which draws the same numbers.
        String tag = tagsRepeat
                ? " /*action='action" + random.nextInt(ACTIONS) + "',application='Blog',controller='posts'*/"
                : " /*application='Blog',request_id='" + Long.toHexString(random.nextLong() ^ System.nanoTime())
                        + "'*/";
        if (random.nextInt(100) < READ_PERCENT) {
            Clients.execute(connection, pick(READS, random) + tag);
        } else {
            Clients.execute(connection, "BEGIN" + tag);
            Clients.execute(connection, pick(WRITES, random) + tag);
            Clients.execute(connection, "COMMIT" + tag);
        }
    }

    private static String pick(List<String> shapes, SplittableRandom random) {
        return shapes.get(random.nextInt(shapes.size())).replace("#", Integer.toString(1 + random.nextInt(IDS)));
    }
}
