package dev.headroom.proxy.transparency;

import dev.headroom.proxy.transparency.Case.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes a case from a seed: three clients that take turns, with little regard for whether what they send makes sense.
 * It only steers clear of the differences in docs/transparency.md, and of races that have no one right outcome.
 *
 * <p>The statements a and b have any text, p has one parameter, q comes from PREPARE alone, and the columns of wide
 * depend on the search path.
 */
final class Generator {
    private static final Map<String, List<String>> PHRASES = phrases();
    private static final Pattern CHOICE = Pattern.compile("\\{([^{}]*)}");
    private static final List<String> CLIENTS = List.of("ann", "bob", "cat");
    private static final int STEPS = 50;

    private final Random random;
    private final Set<String> themes = new HashSet<>();
    private final List<String> phrases = new ArrayList<>(PHRASES.get("always"));
    private final List<Step> steps = new ArrayList<>();
    private final Set<String> connected = new HashSet<>();
    private final Set<String> inBatch = new HashSet<>();
    private String client = "";

    private Generator(long seed) {
        // Close seeds would start alike.
        random = new Random(new Random(seed).nextLong());
    }

    static Case generate(long seed) {
        Generator generator = new Generator(seed);
        generator.chooseThemes();
        while (generator.steps.size() < STEPS) {
            generator.step();
        }
        return new Case("seed " + seed, generator.steps);
    }

    private void chooseThemes() {
        // A statement that is no longer valid cannot be listed.
        List<String> exclusive = random.nextInt(4) == 0 ? List.of("listing") : List.of("paths", "temporary");
        for (List<String> group : List.of(List.of("settings", "statements", "pins", "notifications"), exclusive)) {
            for (String theme : group) {
                if (random.nextBoolean()) {
                    themes.add(theme);
                    phrases.addAll(PHRASES.get(theme));
                }
            }
        }
    }

    private void step() {
        client = pick(CLIENTS);
        if (connected.add(client)) {
            add("@login{| work_mem=7MB| TimeZone=Asia/Kolkata app.a=start| application_name=own DateStyle=German}");
            return;
        }
        int roll = random.nextInt(100);
        if (roll < 2) {
            add("{@hangup|@terminate @end|@cancel}");
            if (!steps.get(steps.size() - 1).text().equals("@cancel")) {
                connected.remove(client);
                inBatch.remove(client);
            }
        } else if (roll < 6) {
            readTogether();
        } else if (roll < 8) {
            add("@sync @run(p) @sync");
            steps.add(new Step("or", "E 25P02"));
            inBatch.remove(client);
        } else {
            write();
        }
    }

    private void write() {
        StringJoiner text = new StringJoiner(" ");
        if (inBatch.remove(client)) {
            text.add(batch());
        }
        for (int left = random.nextInt(3) == 0 ? 2 + random.nextInt(3) : 1; left > 0; left--) {
            text.add(random.nextBoolean() ? query() : batch());
        }
        add(text.toString());
        if (!themes.contains("notifications") && random.nextInt(8) == 0) {
            add(message() + " " + message() + " @flush");
            inBatch.add(client);
        }
    }

    private String query() {
        int roll = random.nextInt(30);
        if (roll == 0) {
            return "@query COPY public.item (id) FROM STDIN @data {me}{n} {@done|@done|@fail}";
        }
        if (roll == 29) {
            return "@query SELECT 1; SELEKT";
        }
        StringJoiner sql = new StringJoiner("; ", "@query ", "");
        String executed = themes.contains("settings") ? "p(1)" : "{a|b|p(1)}";
        sql.add(roll < 3 ? "EXECUTE " + executed : pick(phrases));
        while (random.nextInt(4) == 0) {
            sql.add(pick(phrases));
        }
        return sql.toString();
    }

    private String batch() {
        StringJoiner messages = new StringJoiner(" ", "", " @sync");
        do {
            messages.add(message());
        } while (random.nextInt(5) < 2);
        return messages.toString();
    }

    private String message() {
        return switch (random.nextInt(16)) {
            case 0, 1, 2, 3 -> "@once " + pick(phrases);
            case 4 -> "@parse({a|b|}) " + pick(phrases);
            case 5, 6 -> pick(List.of("@close(a) @parse(a) ", "@close(b) @parse(b) ")) + pick(phrases);
            case 7, 8, 9 -> "@run({a|b||q})";
            case 10 -> "{@close(p) |}@parse(p) SELECT {label|id} FROM public.item WHERE id = $1";
            case 11 -> "{@describe(p) |}@run(p) {1|2|x|NULL}";
            case 12 -> "@close({a|b|p|q|})";
            case 13 -> "{@bind(p,k) 1|@execute(k) 1|@portal(k)|@release(k)}";
            case 14 -> themes.contains("paths") ? "{@close(wide) @parse(wide) TABLE place|@run(wide)}" : "@run(a)";
            default -> "{@flush|@data stray|@done|@parse(a) SELEKT|@parse SELEKT}";
        };
    }

    /** Reads that are under way at the same time, which the proxy may batch. */
    private void readTogether() {
        for (String phase : List.of("sync", "send", "read")) {
            for (String each : CLIENTS.stream().filter(connected::contains).toList()) {
                client = each;
                if (phase.equals("sync") && inBatch.remove(client)) {
                    add("@sync");
                } else if (phase.equals("send")) {
                    add(
                            "{@query SELECT 6 / {0|2|3}|@once SELECT max(id) FROM public.item @sync|@run(p) 1 @sync} @later");
                } else if (phase.equals("read")) {
                    add("@read");
                }
            }
        }
    }

    private void add(String template) {
        String text = template;
        while (text.contains("{")) {
            text = CHOICE.matcher(text).replaceAll(choice -> Matcher.quoteReplacement(choose(choice.group(1))));
        }
        steps.add(new Step(client, text));
    }

    private String choose(String options) {
        return switch (options) {
            case "me" -> Integer.toString(1 + CLIENTS.indexOf(client));
            case "n" -> Integer.toString(1 + random.nextInt(4));
            default -> pick(List.of(options.split("\\|", -1)));
        };
    }

    private String pick(List<String> options) {
        return options.get(random.nextInt(options.size()));
    }

    private static Map<String, List<String>> phrases() {
        Map<String, List<String>> byTheme = new HashMap<>();
        List<String> current = new ArrayList<>();
        for (String line : Case.resource("phrases.txt").lines().toList()) {
            if (line.startsWith("[")) {
                current = new ArrayList<>();
                byTheme.put(line.substring(1, line.length() - 1), current);
            } else if (!line.isBlank()) {
                current.add(line);
            }
        }
        return byTheme;
    }
}
