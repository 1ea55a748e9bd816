package dev.headroom.planner.script;

import dev.headroom.planner.model.Unknown;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The text that a template comes to, and for each of its lines, where it came from. */
public final class Rendering {
    /** Stands in the text for what is unknown, with a number after it. */
    private static final String MARK = "headroomUnknown";

    private static final Pattern MARKED = Pattern.compile(MARK + "(\\d{1,7})_");

    private record Line(
            int number, @Nullable String source, @Nullable Unknown doubt) {}

    private final String file;
    private final StringBuilder text = new StringBuilder();
    private final Map<Integer, Line> lines = new HashMap<>();
    private final List<Unknown> unknowns = new ArrayList<>();
    private int line;

    Rendering(String file) {
        this.file = file;
    }

    /** A file that is no template. */
    public static Rendering plain(String file, String text) {
        Rendering rendering = new Rendering(file);
        rendering.text.append(text);
        return rendering;
    }

    void print(String printed, int firstLine, @Nullable String source, @Nullable Unknown doubt) {
        int number = firstLine;
        for (String part : printed.split("(?<=\\n)", -1)) {
            if (!part.isBlank()) {
                lines.merge(
                        line,
                        new Line(number, source, doubt),
                        (before, now) -> new Line(
                                before.number(),
                                now.source() != null ? now.source() : before.source(),
                                before.doubt() != null ? before.doubt() : now.doubt()));
            }
            text.append(part);
            if (part.endsWith("\n")) {
                line++;
                number += source == null ? 1 : 0;
            }
        }
        if (doubt != null) {
            unknowns.add(doubt);
        }
    }

    void printUnknown(Unknown unknown, int at, @Nullable Unknown doubt) {
        unknowns.add(unknown);
        print(MARK + (unknowns.size() - 1) + "_", at, null, doubt);
    }

    public String file() {
        return file;
    }

    public String text() {
        return text.toString();
    }

    /**
     * The file and line that a line of the text came from.
     *
     * @param index a line of the text, from 0
     */
    public String place(int index) {
        Line known = lines.get(index);
        return file + ":" + (known == null ? index + 1 : known.number());
    }

    /** The place, and what the value on that line was made from. */
    public String source(int index) {
        Line known = lines.get(index);
        String from = known == null || known.source() == null ? "" : known.source();
        return from.isEmpty() ? place(index) : from.contains(place(index)) ? from : place(index) + ", " + from;
    }

    /** Why a piece of the text, which starts on this line, cannot be trusted. */
    public Optional<Unknown> unknown(int index, String piece) {
        Line known = lines.get(index);
        if (known != null && known.doubt() != null) {
            return Optional.of(known.doubt());
        }
        Matcher mark = MARKED.matcher(piece);
        return mark.find() && Integer.parseInt(mark.group(1)) < unknowns.size()
                ? Optional.of(unknowns.get(Integer.parseInt(mark.group(1))))
                : Optional.empty();
    }

    /** What is most likely to blame if the text is malformed at this line. */
    public Optional<Unknown> blame(int index) {
        return unknown(index, upTo(index)).or(() -> unknowns.stream().findFirst());
    }

    /** The three lines of the text that end with this one, or the first three. */
    public String upTo(int index) {
        return text().lines().skip(Math.max(0, index - 2)).limit(3).collect(Collectors.joining());
    }
}
