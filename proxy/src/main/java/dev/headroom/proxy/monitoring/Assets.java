package dev.headroom.proxy.monitoring;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** The page's files. Each is read from the jar when it is asked for, and no part of a request names a resource. */
final class Assets {
    /** Trusted types with no policy leave a script no way to turn text into markup. */
    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'; trusted-types 'none'";

    private static final List<String> SCRIPTS = List.of(
            "page",
            "feed",
            "diagnosis",
            "figures",
            "lanes",
            "chart",
            "tenants",
            "fleet",
            "servers",
            "holders",
            "queries",
            "parts",
            "steady",
            "format",
            "dom");

    private Assets() {}

    static void addTo(Site site) {
        site.add("/", query -> read("index.html", "text/html; charset=utf-8").with("Content-Security-Policy", POLICY));
        add(site, "page.css", "text/css; charset=utf-8");
        add(site, "icon.svg", "image/svg+xml");
        SCRIPTS.forEach(name -> add(site, name + ".js", "text/javascript; charset=utf-8"));
    }

    private static void add(Site site, String name, String type) {
        site.add("/dashboard/" + name, query -> read(name, type));
    }

    private static Reply read(String name, String type) {
        try (InputStream in = requireNonNull(Assets.class.getResourceAsStream(name), name)) {
            return Reply.ok(type, in.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
