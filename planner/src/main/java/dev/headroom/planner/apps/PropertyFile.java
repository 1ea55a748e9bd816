package dev.headroom.planner.apps;

import dev.headroom.core.settings.SettingsException;
import dev.headroom.planner.files.Node;
import dev.headroom.planner.files.Sources;
import dev.headroom.planner.files.Yaml;
import dev.headroom.planner.script.Rendering;
import dev.headroom.planner.script.Value;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Collectors;

/** One document of a Spring configuration file, flattened. */
record PropertyFile(Map<String, Value> properties) {
    private static final int MOST_PROPERTIES = 100_000;

    /** Spring binds kebab case, camel case and variables' names alike. */
    static String canonical(String key) {
        return key.replaceAll("[^A-Za-z0-9]", "").toLowerCase(Locale.ROOT);
    }

    static List<PropertyFile> read(Sources sources, Path file) {
        if (file.toString().endsWith(".properties")) {
            return properties(Sources.name(file), sources.text(file).lines().toList());
        }
        // Maven fills in @name@ before Spring sees it, and YAML does not allow it bare.
        String text = sources.text(file).replaceAll("(?m)(?<=: )(@[\\w.-]++@)(?= *+(#|$))", "'$1'");
        return Yaml.documents(Rendering.plain(Sources.name(file), text)).stream()
                .map(PropertyFile::of)
                .toList();
    }

    static PropertyFile of(Node document) {
        Map<String, Value> flat = new LinkedHashMap<>();
        flatten("", document, flat, new int[] {0});
        return new PropertyFile(flat);
    }

    private static void flatten(String key, Node node, Map<String, Value> flat, int[] visited) {
        if (++visited[0] > MOST_PROPERTIES || key.length() > 1000) {
            throw new SettingsException(node.value().source() + ": the file has more than " + MOST_PROPERTIES
                    + " properties, or one with a name of over 1000 characters.");
        }
        node.entries().forEach((name, child) -> flatten(key + name, child, flat, visited));
        if (!node.items().isEmpty()) {
            String items = node.items().stream().map(Node::text).collect(Collectors.joining(","));
            flat.put(canonical(key), Value.of(items, node.value().source()));
        } else if (!node.isMapping()) {
            flat.put(canonical(key), node.value());
        }
    }

    private static List<PropertyFile> properties(String name, List<String> lines) {
        List<PropertyFile> documents = new ArrayList<>();
        Map<String, Value> flat = new LinkedHashMap<>();
        int next = 0;
        while (next < lines.size()) {
            String place = name + ":" + (next + 1);
            String line = lines.get(next++);
            if (line.strip().matches("[#!]---")) {
                documents.add(new PropertyFile(flat));
                flat = new LinkedHashMap<>();
            }
            StringBuilder logical = new StringBuilder(line);
            boolean comment = line.matches("\\s*[#!].*");
            while (!comment && line.endsWith("\\") && next < lines.size() && !line.endsWith("\\\\")) {
                line = lines.get(next++);
                logical.append('\n').append(line);
            }
            Properties one = new Properties();
            try {
                one.load(new StringReader(logical.toString()));
            } catch (IOException | IllegalArgumentException e) {
                throw new SettingsException(place + ": this line has a malformed \\u escape.");
            }
            for (String key : one.stringPropertyNames()) {
                flat.put(canonical(key), Value.of(one.getProperty(key).strip(), place));
            }
        }
        documents.add(new PropertyFile(flat));
        return documents;
    }

    /** The expression that says which profiles it is for, or empty. */
    String onProfile() {
        return properties
                .getOrDefault("springconfigactivateonprofile", properties.getOrDefault("springprofiles", Value.NIL))
                .text();
    }
}
