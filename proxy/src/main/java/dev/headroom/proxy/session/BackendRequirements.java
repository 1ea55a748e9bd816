package dev.headroom.proxy.session;

import static java.util.Objects.requireNonNull;

import dev.headroom.proxy.config.Target;
import dev.headroom.proxy.pool.Destination;
import dev.headroom.proxy.server.Interned;
import dev.headroom.proxy.server.ServerLogin;
import dev.headroom.sql.Effects;
import dev.headroom.sql.ExtensionSettings;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Those of a client's startup parameters that its backends have to be opened with.
 *
 * <p>Backends are opened with none, so that all clients can share them, and a client's RESET is followed by a SET.
 * Inside a function nothing can follow it, and only a startup packet decides what it returns to. So a client that may
 * reset a parameter there shares backends only with those that have the same value.
 *
 * <p>A request that must not find what others have {@linkplain DefinedSettings defined} is kept apart in the same way, by a
 * parameter that does nothing. And the defaults of the client's first backend stay its own on the others.
 */
final class BackendRequirements {
    /** The first only labels a session, and is often a process's own. The second would end an idle backend. */
    private static final Set<String> NEVER = Set.of(ApplicationName.SETTING, SessionSettings.IDLE_TIMEOUT);

    private static final int MOST_READ_UNSET = 32;
    private static final String UNDEFINED = "headroom.undefined_settings";

    private final Session session;
    private Map<String, String> values = Map.of();
    private final long loggedInAt = System.nanoTime();
    private int routineResets = -1;
    private boolean changed;
    private boolean metOthersSettings;

    /** The custom settings that it has read in a transaction block, without having set them. */
    private Set<String> readUnset = Set.of();

    private @Nullable Set<String> keptApartWith;
    private @Nullable LoginDefaults ownDefaults;
    private @Nullable LoginDefaults lastDefaults;
    private @Nullable Target defaultsOf;

    /** It has come from a process that sent it elsewhere, and has yet to meet a backend here. */
    private boolean redirected;

    BackendRequirements(Session session) {
        this.session = session;
    }

    /** Where a request goes that starts with this statement. */
    Destination route(Destination current, @Nullable Shape first) {
        Set<String> resetByRoutines = current.server().tenant.catalog().resetByRoutines();
        if (resetByRoutines.size() != routineResets) {
            routineResets = resetByRoutines.size();
            expect(resetByRoutines);
            expect(ServerLogin.ONLY_AT_START);
        }
        Set<String> own = session.state.settings.customNames();
        Set<String> apartWith = null;
        if (first != null && metOthersSettings) {
            Set<String> read = mayGoOnToRead(first.effects());
            apartWith = read.contains(Effects.ANY_SETTING) || !own.containsAll(read) ? own : null;
        }
        if (first != null) {
            expect(first.analysis().effects().resetSettings());
        }
        if (!changed && Objects.equals(apartWith, keptApartWith)) {
            return current;
        }
        changed = false;
        keptApartWith = apartWith;
        Map<String, String> parameters = new HashMap<>(values);
        if (apartWith != null) {
            // Clients that have the same custom settings can share such backends.
            parameters.put(UNDEFINED, Integer.toHexString(apartWith.hashCode()));
        }
        return current.withParameters(Map.copyOf(parameters));
    }

    /** Whether a statement with these effects needs another backend, which the next {@link #route} then leads to. */
    boolean rulesOut(Backend backend, Effects effects) {
        expect(effects.resetSettings());
        boolean showsOthers = backend.defined.showOthers(mayGoOnToRead(effects), session.state.settings);
        metOthersSettings |= showsOthers;
        return showsOthers || (changed && lacksAny(backend, effects.resetSettings()));
    }

    /** The settings that a request may read, if it starts with a statement that has these effects. */
    private Set<String> mayGoOnToRead(Effects first) {
        if (session.state.settings.customNames().containsAll(readUnset)) {
            return first.readSettings();
        }
        Set<String> read = new HashSet<>(readUnset);
        read.removeAll(first.definedSettings());
        read.addAll(first.readSettings());
        return read;
    }

    /** A transaction block cannot move once it has begun. So what one has read unset, the client's later ones are sure to find unset. */
    void afterBlock(Effects effects) {
        for (String name : effects.readSettings()) {
            if (!session.state.settings.customNames().contains(name)
                    && !readUnset.contains(name)
                    && readUnset.size() < MOST_READ_UNSET
                    && !name.equals(Effects.ANY_SETTING)
                    && ExtensionSettings.loaderOf(name) == null) {
                readUnset = Stream.concat(readUnset.stream(), Stream.of(name)).collect(Collectors.toUnmodifiableSet());
            }
        }
    }

    /** Whether a backend that has been ruled out would be chosen again. */
    boolean isSpoilt(Backend backend) {
        return !changed && parametersOf(backend).containsKey(UNDEFINED);
    }

    /** Whether resetting one of these out of sight would give the client another value than its own. */
    boolean lacksAny(Backend backend, Set<String> reset) {
        return mayConcern(reset)
                && resettable(reset).stream()
                        .anyMatch(name -> !parametersOf(backend).containsKey(name));
    }

    private static Map<String, String> parametersOf(Backend backend) {
        return backend.login().parameters();
    }

    private boolean mayConcern(Set<String> reset) {
        return !reset.isEmpty()
                && (reset.contains(Effects.ANY_SETTING)
                        || !Collections.disjoint(
                                reset, session.state.startup.values().keySet()));
    }

    private List<String> resettable(Set<String> reset) {
        return session.state.ownStartup().values().keySet().stream()
                .filter(name -> (reset.contains(name) || reset.contains(Effects.ANY_SETTING)) && !NEVER.contains(name))
                .toList();
    }

    /** Whether the client has yet to have a backend. */
    boolean isNew() {
        return ownDefaults == null;
    }

    /** The value that a setting had at the client's login, or "" if that is not known. */
    String defaultOf(String name) {
        String value = ownDefaults == null ? null : ownDefaults.get(name);
        return value == null ? "" : value;
    }

    /** Whether the client can use the backend with the settings that it has now. */
    boolean fits(Backend backend) {
        LoginDefaults found = backend.initial.defaults();
        return found != null && lastDefaults != null && found.agreesWith(lastDefaults);
    }

    /** Makes the backend fit. Returns false if its defaults have to be read or confirmed first. */
    boolean meet(Backend backend) {
        if (fits(backend)) {
            return true;
        }
        boolean known = isNew() ? backend.initial.wasConfirmedSince(loggedInAt) : backend.initial.defaults() != null;
        if (known) {
            adopt(backend);
        }
        return known;
    }

    /** The backend's defaults have been read. Where they are not the client's own, the client's become settings. */
    void adopt(Backend backend) {
        LoginDefaults found = requireNonNull(backend.initial.defaults());
        Target target = backend.login().target();
        lastDefaults = found;
        if (redirected) {
            redirected = false;
            session.state.inherit(backend.baseline);
        }
        if (ownDefaults == null || !target.equals(defaultsOf)) {
            ownDefaults = found;
            defaultsOf = target;
            return;
        }
        Map<String, String> inherited = new HashMap<>(ownDefaults.differenceFrom(found));
        inherited.putAll(session.state.startup.values());
        inherited.keySet().removeAll(session.state.ownStartup().values().keySet());
        session.state.inherit(SessionSettings.of(inherited));
    }

    @Nullable
    Target defaultsOf() {
        return defaultsOf;
    }

    SessionSnapshot.Requirements export() {
        LoginDefaults defaults = ownDefaults == null ? LoginDefaults.UNKNOWN : ownDefaults;
        return new SessionSnapshot.Requirements(
                values, metOthersSettings, readUnset, !isNew(), defaults.given(), defaults.others());
    }

    /** @param target null if the client's requests went to another before */
    void restore(SessionSnapshot.Requirements exported, @Nullable Target target) {
        values = Map.copyOf(exported.startupValues());
        changed = !values.isEmpty();
        metOthersSettings = exported.metOthersSettings();
        readUnset = Set.copyOf(exported.readUnset());
        redirected = target == null;
        if (exported.hasDefaults() && target != null) {
            ownDefaults = Interned.of(new LoginDefaults(
                    Interned.of(Map.copyOf(exported.givenDefaults())), Map.copyOf(exported.otherDefaults())));
            defaultsOf = target;
        }
    }

    /** The client may reset these from now on. */
    void expect(Set<String> names) {
        if (!mayConcern(names)) {
            return;
        }
        for (String name : resettable(names)) {
            if (!values.containsKey(name)) {
                Map<String, String> more = new HashMap<>(values);
                more.put(name, session.state.startup.values().get(name));
                values = Map.copyOf(more);
                changed = true;
            }
        }
    }
}
