package dev.headroom.doctor.trace;

import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import dev.headroom.core.settings.SettingsException;
import java.io.EOFException;
import java.io.IOException;
import java.io.Reader;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Streams the spans of OTLP JSON: one document, or several in a row. No attribute of a span is read. */
final class OtlpFile {
    private static final Pattern POSITION = Pattern.compile("at line (\\d+) column (\\d+)");
    private static final int LONGEST_NUMBER = 32;

    interface Sink {
        void accept(String service, String scope, Span span);
    }

    private interface Reading {
        void read() throws IOException;
    }

    private interface Member {
        /** The key is in lower case, with no underscore. False leaves the value unread. */
        boolean read(String key) throws IOException;
    }

    /** The name of a resource or a scope. JSON's keys have no order, so what needs it may have to wait for it. */
    private static final class Name {
        private final List<Consumer<String>> waiting = new ArrayList<>();
        private @Nullable String text;

        void then(Consumer<String> action) {
            if (text == null) {
                waiting.add(action);
            } else {
                action.accept(text);
            }
        }

        void settle(String found) {
            if (text == null) {
                text = found;
                waiting.forEach(action -> action.accept(found));
            }
        }
    }

    private final JsonReader json;
    private final Sink sink;
    private long spans;

    private OtlpFile(Reader text, Sink sink) {
        json = new JsonReader(text);
        this.sink = sink;
    }

    /** Returns false if the text ends within a document, as when it is still being written. */
    static boolean read(String file, Reader text, Sink sink) throws IOException {
        OtlpFile otlp = new OtlpFile(text, sink);
        boolean whole = true;
        try {
            otlp.documents();
        } catch (EOFException e) {
            whole = false;
        } catch (MalformedJsonException | IllegalStateException | NumberFormatException | ArithmeticException e) {
            // Gson's message may quote the file, and so a query's text.
            Matcher at = POSITION.matcher(otlp.json.toString());
            whole = false;
            // An end within a string or a word is "unterminated", and no EOFException.
            if (!String.valueOf(e.getMessage()).startsWith("Unterminated") || text.read() >= 0 || otlp.spans == 0) {
                throw new SettingsException(
                        file + (at.find() ? ":" + at.group(1) + ":" + at.group(2) : "") + ": this is"
                                + " not OTLP JSON in UTF-8, as the OpenTelemetry Collector's file exporter writes it.");
            }
        }
        if (otlp.spans == 0) {
            throw new SettingsException(file + " has no spans. It should be OTLP JSON, with resourceSpans.");
        }
        return whole;
    }

    /** Only a lenient reader goes on after a document, but within one it would take almost anything. */
    private void documents() throws IOException {
        json.setStrictness(Strictness.LENIENT);
        while (json.peek() != JsonToken.END_DOCUMENT) {
            json.setStrictness(Strictness.LEGACY_STRICT);
            if (json.peek() == JsonToken.BEGIN_ARRAY) {
                array(this::document);
            } else {
                document();
            }
            json.setStrictness(Strictness.LENIENT);
        }
    }

    private void document() throws IOException {
        object(key -> (key.equals("resourcespans") || key.equals("batches")) && array(this::resource));
    }

    private void resource() throws IOException {
        Name service = new Name();
        object(key -> switch (key) {
            case "resource" -> {
                object(inner -> inner.equals("attributes") && array(() -> serviceName(service)));
                service.settle("unknown_service");
                yield true;
            }
            case "scopespans", "instrumentationlibraryspans" -> array(() -> scope(service));
            default -> false;
        });
        service.settle("unknown_service");
    }

    private void serviceName(Name service) throws IOException {
        Name attribute = new Name();
        object(key -> switch (key) {
            case "key" -> text(attribute::settle);
            case "value" ->
                object(type -> type.equals("stringvalue")
                        && text(value -> attribute.then(name -> {
                            if (name.equals("service.name")) {
                                service.settle(value);
                            }
                        })));
            default -> false;
        });
    }

    private void scope(Name service) throws IOException {
        Name scope = new Name();
        object(key -> switch (key) {
            case "scope", "instrumentationlibrary" -> object(inner -> inner.equals("name") && text(scope::settle));
            case "spans" ->
                array(() -> {
                    Span span = span();
                    scope.then(library -> service.then(name -> sink.accept(name, library, span)));
                });
            default -> false;
        });
        scope.settle("");
    }

    private Span span() throws IOException {
        var span = new Object() {
            String traceId = "";
            String parent = "";
            String name = "";
            String kind = "";
            long start;
            long end;
        };
        object(key -> switch (key) {
            case "traceid" -> text(value -> span.traceId = value);
            case "parentspanid" -> text(value -> span.parent = value);
            case "name" -> text(value -> span.name = value);
            case "kind" -> text(value -> span.kind = value.toUpperCase(Locale.ROOT));
            case "starttimeunixnano" -> text(value -> span.start = nanos(value));
            case "endtimeunixnano" -> text(value -> span.end = nanos(value));
            default -> false;
        });
        if (span.traceId.isEmpty() || span.start <= 0 || span.end <= 0) {
            throw new IllegalStateException("a span lacks its trace or its times");
        }
        spans++;
        boolean entry = switch (span.kind) {
            case "2", "SPAN_KIND_SERVER", "5", "SPAN_KIND_CONSUMER" -> true;
            case "3", "SPAN_KIND_CLIENT", "4", "SPAN_KIND_PRODUCER" -> false;
            default -> span.parent.matches("0*");
        };
        return new Span(span.traceId, span.name, entry, span.start, Math.max(span.start, span.end));
    }

    /** Tools such as jq write large numbers with an exponent. */
    private static long nanos(String text) {
        BigDecimal number = text.length() > LONGEST_NUMBER ? null : new BigDecimal(text.strip());
        if (number == null || Math.abs(number.scale()) > LONGEST_NUMBER) {
            throw new NumberFormatException();
        }
        return number.toBigInteger().longValueExact();
    }

    // These return true, for a Member to pass on.

    private boolean text(Consumer<String> receiver) throws IOException {
        receiver.accept(json.nextString());
        return true;
    }

    private boolean array(Reading element) throws IOException {
        json.beginArray();
        while (json.hasNext()) {
            element.read();
        }
        json.endArray();
        return true;
    }

    /** Protocol Buffers' JSON allows a field's name in either style, and null for one that is not set. */
    private boolean object(Member member) throws IOException {
        json.beginObject();
        while (json.hasNext()) {
            String key = json.nextName().replace("_", "").toLowerCase(Locale.ROOT);
            if (json.peek() == JsonToken.NULL || !member.read(key)) {
                json.skipValue();
            }
        }
        json.endObject();
        return true;
    }
}
