package dev.headroom.planner.files;

import dev.headroom.core.settings.Excerpt;
import dev.headroom.core.settings.SettingsException;
import dev.headroom.planner.model.Unknown;
import dev.headroom.planner.script.Rendering;
import dev.headroom.planner.script.Value;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.resolver.Resolver;

/** Parses YAML into nodes. No tag builds an object, and an alias is shared and never expanded. */
public final class Yaml {
    private static final int DEEPEST = 64;
    private static final int MOST_ALIASES = 500;
    private static final int MOST_CHARACTERS = 3 << 20;
    private static final int MOST_MERGED = 200_000;
    private static final int MOST_NODES = 400_000;

    private final Rendering rendering;
    private final IdentityHashMap<Object, Node> converted = new IdentityHashMap<>();
    private int merged;

    private Yaml(Rendering rendering) {
        this.rendering = rendering;
    }

    /**
     * Every document in the text.
     *
     * @throws SettingsException if the text is malformed, unless a template's unknown part may be why
     */
    public static List<Node> documents(Rendering rendering) {
        LoaderOptions limits = new LoaderOptions();
        limits.setNestingDepthLimit(DEEPEST);
        limits.setMaxAliasesForCollections(MOST_ALIASES);
        limits.setCodePointLimit(MOST_CHARACTERS);
        limits.setTagInspector(tag -> true);
        Yaml yaml = new Yaml(rendering);
        List<Node> documents = new ArrayList<>();
        try {
            Composer composer = new Composer(
                    counting(new ParserImpl(new StreamReader(rendering.text()), limits)), new Resolver(), limits);
            while (composer.checkNode()) {
                documents.add(yaml.node(composer.getNode(), 0));
                yaml.converted.clear();
            }
            return documents;
        } catch (MarkedYAMLException e) {
            // Its message would quote the line, which may hold a password.
            int line = e.getProblemMark() == null ? 0 : e.getProblemMark().getLine();
            Unknown blamed =
                    rendering.blame(line).orElseThrow(() -> new SettingsException(malformed(rendering, line, e)));
            return List.of(Node.of(Value.unknown(blamed)));
        } catch (YAMLException e) {
            throw new SettingsException(
                    rendering.file() + " cannot be read: " + Excerpt.of(String.valueOf(e.getMessage())) + ".");
        }
    }

    /** A space that only looks like one joins its line to the next, so the parser stops a little after it. */
    private static String malformed(Rendering rendering, int line, MarkedYAMLException e) {
        return rendering.place(line) + ": this is not valid "
                + (rendering.file().endsWith(".json") ? "JSON" : "YAML") + ": "
                + Excerpt.of(String.valueOf(e.getProblem())) + "." + Excerpt.lookalikes(rendering.upTo(line));
    }

    /** The library bounds only a document's characters, and a node takes hundreds of times as much. */
    private static Parser counting(Parser parser) {
        return new Parser() {
            private int nodes;

            @Override
            public boolean checkEvent(Event.ID choice) {
                return parser.checkEvent(choice);
            }

            @Override
            public Event peekEvent() {
                return parser.peekEvent();
            }

            @Override
            public Event getEvent() {
                Event event = parser.getEvent();
                if (event instanceof NodeEvent && ++nodes > MOST_NODES) {
                    throw new YAMLException("it has more than " + MOST_NODES + " keys and values");
                }
                return event;
            }
        };
    }

    private Node node(org.yaml.snakeyaml.nodes.Node parsed, int depth) {
        Node known = converted.get(parsed);
        if (known != null) {
            return known;
        }
        int line = parsed.getStartMark().getLine();
        if (parsed.isTwoStepsConstruction() && depth > DEEPEST) {
            throw new SettingsException(rendering.place(line) + ": an alias refers to what contains it.");
        }
        Node node;
        if (parsed instanceof MappingNode mapping) {
            node = mapping(mapping, line, depth);
        } else if (parsed instanceof SequenceNode sequence) {
            node = Node.sequence(
                    sequence.getValue().stream()
                            .map(item -> node(item, depth + 1))
                            .toList(),
                    rendering.place(line));
        } else {
            String text = ((ScalarNode) parsed).getValue();
            node = Node.of(rendering
                    .unknown(line, text)
                    .map(Value::unknown)
                    .orElseGet(() -> Value.of(parsed.getTag().equals(Tag.NULL) ? null : text, rendering.source(line))));
        }
        converted.put(parsed, node);
        return node;
    }

    private Node mapping(MappingNode mapping, int line, int depth) {
        Map<String, Node> entries = new LinkedHashMap<>();
        Unknown moreKeys = null;
        for (NodeTuple tuple : mapping.getValue()) {
            String key = tuple.getKeyNode() instanceof ScalarNode scalar ? scalar.getValue() : "";
            int keyLine = tuple.getKeyNode().getStartMark().getLine();
            Optional<Unknown> doubt = rendering.unknown(keyLine, key);
            Node value = doubt.map(why -> Node.of(Value.unknown(why)))
                    .orElseGet(() -> node(tuple.getValueNode(), depth + 1));
            if (tuple.getKeyNode().getTag().equals(Tag.MERGE)) {
                for (Node base : value.items().isEmpty() ? List.of(value) : value.items()) {
                    merge(base, entries, keyLine);
                    moreKeys = base.moreKeys().orElse(moreKeys);
                }
            } else if (rendering.unknown(-1, key).isPresent()) {
                moreKeys = doubt.orElse(moreKeys);
            } else {
                // Sidekiq's keys may be written as Ruby symbols.
                entries.put(key.startsWith(":") ? key.substring(1) : key, value);
            }
        }
        return Node.mapping(entries, rendering.place(line), moreKeys);
    }

    /** The standard lets an earlier key win over a merge and Ruby does not, so where they differ it is unknown. */
    private void merge(Node base, Map<String, Node> entries, int line) {
        merged += base.entries().size();
        if (merged > MOST_MERGED) {
            throw new SettingsException(rendering.place(line) + ": more than " + MOST_MERGED + " keys are merged.");
        }
        base.entries()
                .forEach((key, node) -> entries.merge(key, node, (earlier, later) -> {
                    boolean same =
                            earlier.value().isKnown() && earlier.text().equals(later.text()) && !later.isMapping();
                    return same
                            ? earlier
                            : Node.of(Value.unknown(rendering.place(line)
                                    + " merges a key that is already set, and parsers differ on which wins"));
                }));
    }
}
