package dev.headroom.proxy.session;

import dev.headroom.core.admission.CloseReason;
import dev.headroom.proxy.io.Loop;
import dev.headroom.proxy.pool.BackendHolder;
import dev.headroom.sql.Sql;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Notification;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * The one backend of a tenant that listens for all of its clients. It is leased from the pool like any other, for as
 * long as somebody listens. Its state belongs to its loop, and calls from other threads are passed there.
 */
final class SharedListener implements BackendHolder {
    /** Channels that are heard for a subscriber once the marker has come. */
    private record Pending(Subscriber subscriber, Set<String> channels) {}

    private final Backend backend;
    private final Loop loop;
    private final String marker;
    private final Map<Subscriber, Set<String>> wanted = new HashMap<>();
    private final Map<String, Set<Subscriber>> active = new HashMap<>();
    private final Map<String, Integer> demand = new HashMap<>();
    private final Map<String, Pending> pending = new HashMap<>();
    private final List<Runnable> beforeStart = new ArrayList<>();
    private boolean started;
    private boolean ended;

    SharedListener(Backend backend) {
        this.backend = backend;
        loop = backend.link.loop();
        marker = backend.privateName();
    }

    /** Takes on the channels that the backend already listens to. */
    void adopt(Subscriber first, Set<String> channels) {
        want(first, channels);
        activate(new Pending(first, channels));
    }

    /** The backend's last lease has ended. */
    void start() {
        backend.hold(this);
        backend.slot.promote(System.nanoTime());
        started = true;
        run(
                String.join(";", SettingsSql.RESET_EVERYTHING) + "; LISTEN " + marker + "; SET client_encoding TO "
                        + Sql.literal(backend.reported().get("server_encoding"))
                        + "; SELECT pg_catalog.set_config(name, '0', false) FROM pg_catalog.pg_settings"
                        + " WHERE name IN ('idle_session_timeout', 'statement_timeout')",
                listening -> {});
        beforeStart.forEach(Runnable::run);
        backend.recall();
    }

    /** Its subscribers would miss notifications, so they end with it. */
    @Override
    public void recalled() {
        if (!ended) {
            backend.kill(Backend.SHUTTING_DOWN);
        }
    }

    /** The callback comes on any thread. If it is told false, this listener has ended and another is needed. */
    void subscribe(Subscriber subscriber, Set<String> channels, String token, Consumer<Boolean> then) {
        post(() -> {
            if (!ended) {
                pending.put(token, new Pending(subscriber, channels));
            }
            run(ended ? "" : want(subscriber, channels), then);
        });
    }

    /** Listens with no marker, and then runs the statement. The callback is as for {@link #subscribe}. */
    void listenAtOnce(Subscriber subscriber, Set<String> channels, String statement, Consumer<Boolean> then) {
        post(() -> {
            String sql = "";
            if (!ended) {
                sql = want(subscriber, channels);
                activate(new Pending(subscriber, channels));
            }
            run(sql + statement, then);
        });
    }

    /** Gives some of one subscriber's channels to another, with no notification between that and {@code first}. */
    void replace(Subscriber from, Subscriber to, Set<String> channels, Runnable first) {
        post(() -> {
            first.run();
            if (!ended) {
                adopt(to, channels);
            }
        });
        retain(from, Set.of());
    }

    void retain(Subscriber subscriber, Set<String> kept) {
        post(() -> {
            Set<String> dropped = new HashSet<>(wanted.getOrDefault(subscriber, Set.of()));
            dropped.removeAll(kept);
            if (!ended && !dropped.isEmpty()) {
                drop(subscriber, dropped);
            }
        });
    }

    /** Calls back, on any thread, once all that was committed before now has been offered to its subscribers. */
    void fence(Runnable then) {
        post(() -> run("", listening -> then.run()));
    }

    private void post(Runnable task) {
        loop.execute(() -> {
            if (started || ended) {
                task.run();
            } else {
                beforeStart.add(task);
            }
        });
    }

    /** Returns the statements that make the backend listen. */
    private String want(Subscriber subscriber, Set<String> channels) {
        StringBuilder sql = new StringBuilder();
        for (String channel : channels) {
            if (wanted.computeIfAbsent(subscriber, unused -> new HashSet<>()).add(channel)
                    && demand.merge(channel, 1, Integer::sum) == 1) {
                sql.append("LISTEN ").append(Sql.identifier(channel)).append(';');
            }
        }
        return sql.toString();
    }

    private void activate(Pending ready) {
        for (String channel : ready.channels) {
            if (wanted.getOrDefault(ready.subscriber, Set.of()).contains(channel)) {
                active.computeIfAbsent(channel, unused -> new HashSet<>()).add(ready.subscriber);
            }
        }
    }

    private void drop(Subscriber subscriber, Set<String> channels) {
        StringBuilder sql = new StringBuilder();
        for (String channel : channels) {
            wanted.computeIfPresent(subscriber, (unused, left) -> left.remove(channel) && left.isEmpty() ? null : left);
            active.computeIfPresent(channel, (unused, left) -> left.remove(subscriber) && left.isEmpty() ? null : left);
            if (demand.computeIfPresent(channel, (unused, count) -> count == 1 ? null : count - 1) == null) {
                sql.append("UNLISTEN ").append(Sql.identifier(channel)).append(';');
            }
        }
        pending.values().removeIf(waiting -> !wanted.containsKey(waiting.subscriber));
        if (wanted.isEmpty()) {
            retire();
        } else if (!sql.isEmpty()) {
            run(sql.toString(), listening -> {});
        }
    }

    private void retire() {
        end();
        backend.requests.ask("UNLISTEN *; RESET ALL", answer -> {
            backend.settings = SessionSettings.DEFAULTS;
            if (answer.error() == null) {
                backend.release();
            } else {
                backend.discard(CloseReason.DIRTY);
            }
        });
    }

    private void run(String sql, Consumer<Boolean> then) {
        if (ended) {
            then.accept(false);
            return;
        }
        backend.requests.ask(sql, answer -> {
            ErrorResponse error = answer.error();
            if (error != null && !ended) {
                backend.discard(CloseReason.BROKEN);
                lost(error.asFatal());
            }
            then.accept(error == null);
        });
    }

    @Override
    public void notified(ByteBuf message) {
        Notification notification = Notification.read(message);
        Pending ready = notification.channel().equals(marker) ? pending.remove(notification.payload()) : null;
        if (ready != null) {
            activate(ready);
        }
        Set<Subscriber> subscribers = active.getOrDefault(notification.channel(), Set.of());
        Subscriptions.Shared shared = new Subscriptions.Shared(notification, subscribers.size());
        subscribers.forEach(subscriber -> subscriber.offer(shared));
    }

    @Override
    public void lost(ErrorResponse fatal) {
        end();
        wanted.keySet().forEach(subscriber -> subscriber.lose(fatal));
        if (!started) {
            beforeStart.forEach(Runnable::run);
        }
    }

    private void end() {
        ended = true;
        backend.shared.listener.compareAndSet(this, null);
    }
}
