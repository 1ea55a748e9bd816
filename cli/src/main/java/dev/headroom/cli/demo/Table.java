package dev.headroom.cli.demo;

import dev.headroom.cli.demo.Load.Figures;
import java.io.PrintWriter;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** The latest figures of each scene: redrawn in place on a terminal, and otherwise one line for each finished scene. */
final class Table {
    private static final String ROW = "%s %-25s %9s %9s %10s %8s %8s";
    private static final String CURSOR_UP = "\r\033[" + Scene.values().length + "A";
    private static final String CLEAR_TO_END = "\033[K";
    static final String CLEAR_LINE = "\r" + CLEAR_TO_END;

    // A row that wrapped would put the cursor out of step.
    private static final String WRAP_OFF = "\033[?7l";
    private static final String WRAP_ON = "\033[?7h";

    private final PrintWriter out;
    private final boolean redraw;
    private final Map<Scene, Figures> latest = new EnumMap<>(Scene.class);

    Table(PrintWriter out, boolean redraw) {
        this.out = out;
        this.redraw = redraw;
        out.println(ROW.formatted(" ", "writers", "writes/s", "of alone", "p99 write", "reads/s", "refused"));
        if (redraw) {
            out.print("\n".repeat(Scene.values().length));
        }
        out.flush();
    }

    void show(Scene current, Figures figures, boolean finished) {
        latest.put(current, figures);
        if (redraw) {
            StringBuilder frame = new StringBuilder(CURSOR_UP + WRAP_OFF);
            for (Scene scene : Scene.values()) {
                frame.append(row(scene, scene == current && !finished)).append(CLEAR_TO_END + "\n");
            }
            out.print(frame.append(WRAP_ON));
        } else if (finished) {
            out.println(row(current, false));
        }
        out.flush();
    }

    private String row(Scene scene, boolean running) {
        Figures figures = latest.get(scene);
        Figures alone = latest.get(Scene.ALONE);
        if (figures == null || alone == null) {
            return "  " + scene.label;
        }
        return ROW.formatted(
                running ? ">" : " ",
                scene.label,
                number("%,.0f", figures.writesPerSecond()),
                number("%.0f%%", 100 * figures.writesPerSecond() / alone.writesPerSecond()),
                figures.writesPerSecond() == 0 ? "-" : number("%.1f ms", figures.p99WriteMillis()),
                number("%,.0f", figures.readsPerSecond()),
                figures.refused());
    }

    private static String number(String format, double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, format, value) : "-";
    }
}
