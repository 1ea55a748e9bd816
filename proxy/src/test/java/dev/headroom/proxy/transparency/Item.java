package dev.headroom.proxy.transparency;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.proxy.rig.Send;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One part of a step: {@code @verb(name,name) text}. A name that is left out is the unnamed statement or portal, and
 * text before the first verb is a Query. In text, {@code {x0a}} is bytes in hex and {@code {ab*100}} repeats.
 *
 * <pre>
 * &#64;query SQL                        &#64;parse(statement,type...) SQL
 * &#64;bind(statement,portal) VALUE...  &#64;execute(portal) ROWS
 * &#64;describe(statement)              &#64;portal(portal)         describes it
 * &#64;close(statement)                 &#64;release(portal)        closes it
 * &#64;run(statement) VALUE...          binds, describes and executes
 * &#64;once SQL                         parses and runs
 * &#64;sync   &#64;flush   &#64;data TEXT   &#64;done   &#64;fail   &#64;call(oid) VALUE...   &#64;terminate
 * </pre>
 *
 * <p>These send no message: {@code @login name=value...} (a space is {@code {x20}}), {@code @hangup}, {@code @cancel},
 * {@code @later} (do not read yet), {@code @read} and {@code @end} (read until the connection closes).
 */
record Item(String verb, List<String> names, String text) {
    private static final Pattern VERB = Pattern.compile("(?:^| )@([a-z]+)(?:\\(([^)]*)\\))?");
    private static final Pattern ESCAPE = Pattern.compile("\\{(?:x(\\p{XDigit}+)|([^{}*]+)\\*(\\d+))}");

    static List<Item> parse(String step) {
        String text = step.startsWith("@") ? step : "@query " + step;
        String[] texts = VERB.split(text, -1);
        List<Item> items = new ArrayList<>();
        for (Matcher verb = VERB.matcher(text); verb.find(); ) {
            List<String> names =
                    verb.group(2) == null ? List.of() : List.of(verb.group(2).split(",", -1));
            items.add(new Item(verb.group(1), names, texts[items.size() + 1].strip()));
        }
        return items;
    }

    static List<String> words(String text) {
        return text.isEmpty() ? List.of() : List.of(text.split(" +", -1));
    }

    static byte[] bytes(String text) {
        return ESCAPE.matcher(new String(text.getBytes(UTF_8), ISO_8859_1))
                .replaceAll(escape -> Matcher.quoteReplacement(
                        escape.group(1) == null
                                ? escape.group(2).repeat(Integer.parseInt(escape.group(3)))
                                : new String(HexFormat.of().parseHex(escape.group(1)), ISO_8859_1)))
                .getBytes(ISO_8859_1);
    }

    List<byte[]> messages() {
        return switch (verb) {
            case "run" -> List.of(bind(), Send.describe('P', ""), Send.execute());
            case "once" -> List.of(parse(), Send.bind(""), Send.describe('P', ""), Send.execute());
            default -> List.of(message());
        };
    }

    private byte[] message() {
        return switch (verb) {
            case "query" -> Send.message('Q', string(text));
            case "parse" -> parse();
            case "bind" -> bind();
            case "execute" -> Send.execute(name(0), text.isEmpty() ? 0 : Integer.parseInt(text));
            case "describe" -> Send.message('D', string('S' + name(0)));
            case "portal" -> Send.message('D', string('P' + name(0)));
            case "close" -> Send.message('C', string('S' + name(0)));
            case "release" -> Send.message('C', string('P' + name(0)));
            case "sync" -> Send.sync();
            case "flush" -> Send.flush();
            case "data" -> Send.message('d', bytes(text));
            case "done" -> Send.message('c');
            case "fail" -> Send.message('f', string("given up"));
            case "call" -> Send.message('F', Send.int32(Integer.parseInt(name(0))), values(), new byte[2]);
            case "terminate" -> Send.message('X');
            default -> throw new IllegalArgumentException("unknown verb @" + verb);
        };
    }

    private byte[] parse() {
        byte[][] types = names.stream()
                .skip(1)
                .map(oid -> Send.int32(Integer.parseInt(oid)))
                .toArray(byte[][]::new);
        byte[] count = Arrays.copyOfRange(Send.int32(types.length), 2, 4);
        return Send.message('P', string(name(0)), string(text), count, Send.join(types));
    }

    private byte[] bind() {
        return Send.message('B', string(name(1)), string(name(0)), values(), new byte[2]);
    }

    /** No format codes, then the count and the values. */
    private byte[] values() {
        byte[][] values = words(text).stream()
                .map(word ->
                        word.equals("NULL") ? Send.int32(-1) : Send.join(Send.int32(bytes(word).length), bytes(word)))
                .toArray(byte[][]::new);
        return Send.join(Send.int32(values.length), Send.join(values));
    }

    private String name(int index) {
        return index < names.size() ? names.get(index) : "";
    }

    private static byte[] string(String text) {
        return Send.join(bytes(text), new byte[1]);
    }
}
