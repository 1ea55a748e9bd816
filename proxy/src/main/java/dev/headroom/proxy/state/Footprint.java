package dev.headroom.proxy.state;

import dev.headroom.sql.Effect;
import dev.headroom.sql.Effects;
import dev.headroom.sql.catalog.CatalogCache;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a client may have done to its backend since the backend was last examined. */
public final class Footprint {
    private static final int SHORT_LIST = 16;
    private static final int MAX_SHAPES = 50_000;

    private final ArrayList<Shape> shapes = new ArrayList<>();
    private final Set<Long> laterShapes = new HashSet<>();
    private final Set<String> resets = new HashSet<>();
    private boolean resetAll;
    private Effects effects = Effects.NONE;
    private boolean covered = true;
    private boolean erred;

    public void add(Shape shape) {
        effects = effects.with(shape.effects());
        covered &= shape.isCovered();
        if (shape.analysis().names().length == 0 || isListed(shape)) {
            return;
        }
        if (shapes.size() < MAX_SHAPES) {
            shapes.add(shape);
        } else if (!shape.isCovered()) {
            add(Effects.of(Effect.UNKNOWN));
        }
    }

    private boolean isListed(Shape shape) {
        int listed = shapes.size();
        for (int i = 0; i < Math.min(listed, SHORT_LIST); i++) {
            if (shapes.get(i) == shape) {
                return true;
            }
        }
        return listed >= SHORT_LIST
                && listed < MAX_SHAPES
                && !laterShapes.add(shape.analysis().shape());
    }

    public void add(Effects more) {
        effects = effects.with(more);
    }

    /** A RESET was sent. A null name stands for all. */
    public void reset(@Nullable String name) {
        if (name == null) {
            resetAll = true;
            return;
        }
        resets.add(name);
        if (name.equals("session_authorization")) {
            add(Effects.ofSetting("role", false));
        }
    }

    public void erred() {
        erred = true;
    }

    public Effects effects() {
        return effects;
    }

    private boolean hasResets() {
        return resetAll || !resets.isEmpty();
    }

    private boolean resets(String name) {
        return resets.contains(name) || (resetAll && SessionSettings.isResetBy(null, name));
    }

    /** If not, some of what was sent may have been undone, or never run. */
    private boolean allTookEffect() {
        return !erred && !effects.has(Effect.ROLLS_BACK);
    }

    /** Whether the catalog matters at all. */
    public boolean usesNames() {
        return !shapes.isEmpty();
    }

    /** Whether the catalog has to be checked before the effects can be trusted. */
    public boolean outrunsCatalog() {
        return !covered || effects.has(Effect.DEFINES);
    }

    /** Takes in what a catalog that has just been checked says. */
    public void reconsider(CatalogCache cache) {
        if (!covered && effects.has(Effect.DROPS)) {
            // What a name stood for when it was used may be gone.
            add(Effects.of(Effect.DYNAMIC));
        }
        for (Shape shape : shapes) {
            if (!erred) {
                cache.cover(shape.analysis());
            }
            shape.update(cache);
            add(shape.effects());
        }
    }

    /** The settings whose values have to be read back. */
    public List<String> settingsToRead(SessionSettings before, SessionSettings startup) {
        boolean unseen = effects.has(Effect.RESETS_UNSEEN);
        if (!unseen && (!hasResets() || allTookEffect())) {
            return List.copyOf(effects.settings());
        }
        List<String> names = new ArrayList<>();
        for (SessionSettings known : List.of(before, startup)) {
            known.values().keySet().stream()
                    .filter(name -> unseen || resets(name))
                    .forEach(names::add);
        }
        names.addAll(effects.settings());
        return names.stream().distinct().toList();
    }

    public boolean changesSettings() {
        return hasResets() || !effects.settings().isEmpty() || effects.has(Effect.RESETS_UNSEEN);
    }

    /** A client's settings after the RESETs that are known to have held. */
    public Map<String, String> afterResets(SessionSettings before, SessionSettings startup) {
        Map<String, String> values = new HashMap<>(before.values());
        if (allTookEffect()) {
            values.keySet().removeIf(this::resets);
            startup.values().forEach((name, value) -> {
                if (resets(name)) {
                    values.put(name, value);
                }
            });
        }
        return values;
    }

    public void clear() {
        if (shapes.size() > SHORT_LIST) {
            laterShapes.clear();
            shapes.clear();
            shapes.trimToSize();
        }
        shapes.clear();
        if (hasResets()) {
            resets.clear();
            resetAll = false;
        }
        effects = Effects.NONE;
        covered = true;
        erred = false;
    }
}
