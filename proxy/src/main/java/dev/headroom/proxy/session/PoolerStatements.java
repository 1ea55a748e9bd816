package dev.headroom.proxy.session;

import dev.headroom.proxy.pool.Answer;
import dev.headroom.proxy.pool.Requests;
import dev.headroom.sql.catalog.Call;
import dev.headroom.wire.ErrorResponse;
import dev.headroom.wire.Recipient;
import dev.headroom.wire.ReplyObserver;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs the pooler's frequent statements on one backend, and keeps them prepared. They count against no client's limit. */
final class PoolerStatements {
    private final Requests requests;
    private final String prefix;
    /** A name stands for one text for good, since the server may still have it after a Close was skipped. */
    private final Map<String, String> names = new HashMap<>();
    /** The names whose Parse has succeeded. It is replaced to forget them, and so a Parse that is under way no longer counts. */
    private Set<String> prepared = new HashSet<>();

    /** For a statement of which only a failure matters, and shows in what is skipped after it. */
    final ReplyObserver forgetting = ReplyObserver.onError(this::forget);

    PoolerStatements(Requests requests, String prefix) {
        this.requests = requests;
        this.prefix = prefix + "-";
    }

    /** They end with a Sync, so they may not come inside a client's batch. The answer has the rows of all of them. */
    void run(List<Call> calls, Consumer<Answer> then) {
        Answer answer = new Answer(outcome -> {
            if (outcome.error() != null) {
                forget();
            }
            then.accept(outcome);
        });
        for (Call call : calls) {
            send(call, Recipient.POOLER, answer.part(), answer.part());
        }
        requests.sync(Recipient.POOLER, answer);
    }

    /** Adds a statement to the batch that is open. It replaces the unnamed portal. */
    void send(Call call, Recipient recipient, ReplyObserver observer) {
        send(call, recipient, forgetting, observer);
    }

    /** The same, beside a portal that is still to run. */
    void sendAside(Call call, ReplyObserver observer) {
        requests.runPreparedAside(prepare(call, Recipient.POOLER, forgetting), observer);
    }

    private void send(Call call, Recipient recipient, ReplyObserver ofParse, ReplyObserver observer) {
        requests.runPrepared(prepare(call, recipient, ofParse), call.parameter(), recipient, observer);
    }

    private String prepare(Call call, Recipient recipient, ReplyObserver ofParse) {
        String name = names.get(call.sql());
        if (name == null || !prepared.contains(name)) {
            name = names.computeIfAbsent(call.sql(), unused -> prefix + names.size());
            requests.prepareAnew(name, call.sql(), recipient, new Preparing(name, prepared, ofParse));
        }
        return name;
    }

    /** A function may have deallocated them, or the server has dropped them all. */
    void forget() {
        prepared = new HashSet<>();
    }

    /** Returns whether there was anything to close. */
    boolean closeAll() {
        names.values().forEach(name -> requests.close(name, null));
        forget();
        return !names.isEmpty();
    }

    private record Preparing(String name, Set<String> prepared, ReplyObserver failures) implements ReplyObserver {
        @Override
        public void succeeded() {
            prepared.add(name);
        }

        @Override
        public void failed(@Nullable ErrorResponse error) {
            failures.failed(error);
        }
    }
}
