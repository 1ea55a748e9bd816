package dev.headroom.planner;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.planner.apps.Rails;
import dev.headroom.planner.apps.Spring;
import dev.headroom.planner.files.Sources;
import dev.headroom.planner.platforms.Manifests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An application and the files that go with it, or files that go with none.
 *
 * @param root null for files that belong to no application
 */
record Site(@Nullable Path root, List<Path> manifests, List<Path> poolers) {
    private static final int DEEPEST = 10;
    private static final int MOST_ENTRIES = 200_000;
    private static final Pattern PASSED_OVER = Pattern.compile(
            "\\.(?!k8s|kube|deploy|helm).*|node_modules|vendor|target|build|out|tmp|log|public|locales|docs?|examples?|tests?|spec|fixtures"
                    + "|dev|development|local|staging|stage|qa|review");
    private static final Pattern POOLER =
            Pattern.compile("(?i)(pgbouncer.*\\.ini|headroom.*\\.toml)(\\.(j2|tmpl|tpl|template))?");
    private static final Pattern NAMED_POOLER = Pattern.compile("(?i).*\\.(ini(\\.\\w+)?|toml)");
    private static final Pattern YAML = Pattern.compile("(?i).*\\.ya?ml(\\.erb)?");
    private static final Pattern OF_APPLICATION = Pattern.compile(
            "Procfile|app\\.json|application.*\\.(ya?ml|properties)|(database|sidekiq|queue|deploy)\\.yml.*|puma\\.rb");

    String name() {
        Path name = root == null ? null : root.toAbsolutePath().normalize().getFileName();
        return name == null ? "" : name.toString();
    }

    static List<Site> find(List<Path> paths) {
        Search search = new Search();
        paths.forEach(search::named);
        return Stream.concat(search.sites.values().stream(), Stream.of(search.loose))
                .toList();
    }

    private static final class Search {
        private final Map<Path, Site> sites = new LinkedHashMap<>();
        private final Site loose = new Site(null, new ArrayList<>(), new ArrayList<>());
        private final Set<Path> seen = new HashSet<>();
        private int entries;
        private int finds;

        void named(Path path) {
            String name = String.valueOf(path.getFileName());
            if (path.equals(Sources.STANDARD_INPUT)) {
                add(path, loose.manifests);
            } else if (Files.isDirectory(path)) {
                int before = finds;
                walk(path, loose, 0);
                if (finds == before) {
                    throw new SettingsException(
                            Excerpt.of(path.toAbsolutePath().normalize().toString())
                                    + " holds no Rails or Spring Boot application, Procfile, Kubernetes manifest, pgbouncer.ini"
                                    + " or headroom.toml. Describe any other stack with --scale and --pool.");
                }
            } else if (!Files.exists(path)) {
                throw new SettingsException(Excerpt.of(path.toString()) + " cannot be read: there is no such file.");
            } else if (NAMED_POOLER.matcher(name).matches()) {
                add(path, loose.poolers);
            } else if (OF_APPLICATION.matcher(name).matches() && !Sources.contains(path, Manifests.MANIFEST)) {
                site(rootOf(path));
            } else {
                add(path, loose.manifests);
            }
        }

        private static Path rootOf(Path file) {
            Path root = file.resolveSibling("");
            for (String inside : List.of("config", "resources", "main", "src")) {
                root = root.endsWith(inside) ? root.resolveSibling("") : root;
            }
            if (!isApplication(root)) {
                throw new SettingsException(Excerpt.of(file.toString())
                        + " is not where its framework keeps it. Name the application's directory.");
            }
            return root;
        }

        private static boolean isApplication(Path directory) {
            return Rails.isAt(directory)
                    || Spring.isAt(directory)
                    || Files.isRegularFile(directory.resolve("Procfile"));
        }

        private Site site(Path root) {
            finds++;
            return sites.computeIfAbsent(real(root), unused -> new Site(root, new ArrayList<>(), new ArrayList<>()));
        }

        private void walk(Path directory, Site outer, int depth) {
            String name = String.valueOf(directory.getFileName());
            boolean partOfOuter = outer.root != null && name.matches("config|resources|main");
            Site site = !partOfOuter && isApplication(directory) ? site(directory) : outer;
            for (Path entry : Sources.list(directory)) {
                String file = String.valueOf(entry.getFileName());
                if (++entries > MOST_ENTRIES) {
                    throw new SettingsException(
                            "There are more than " + MOST_ENTRIES + " files here. Name each application's directory.");
                }
                if (Files.isDirectory(entry)) {
                    if (depth < DEEPEST
                            && !Files.isSymbolicLink(entry)
                            && !PASSED_OVER.matcher(file).matches()) {
                        walk(entry, site, depth + 1);
                    }
                } else if (POOLER.matcher(file).matches()) {
                    add(entry, site.poolers);
                } else if (YAML.matcher(file).matches()
                        && (file.startsWith("kustomization.") || Sources.contains(entry, Manifests.MANIFEST))) {
                    add(entry, site.manifests);
                }
            }
        }

        private void add(Path file, List<Path> list) {
            finds++;
            if (seen.add(real(file))) {
                list.add(file);
            }
        }

        private static Path real(Path path) {
            try {
                return path.toRealPath();
            } catch (IOException e) {
                // A pipe has no real path, and a file that cannot be read is reported when it is.
                return path;
            }
        }
    }
}
