package dev.headroom.proxy.transparency;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.headroom.proxy.rig.Reply;
import dev.headroom.proxy.rig.Send;
import dev.headroom.proxy.rig.WireClient;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One client of a case. */
final class Actor {
    /** Only a hang takes this long. */
    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("transparency.patience", 20));

    private final WireClient wire;
    private final Owed owed = new Owed();
    private final List<String> notifications = new ArrayList<>();
    private Map<String, String> reported = Map.of();
    private boolean atRest;
    private boolean inTransaction;
    private boolean open = true;

    Actor(int port) {
        wire = new WireClient(port);
    }

    void logIn(int protocol, String database, String parameters, Outcome outcome) {
        Map<String, String> startup = new LinkedHashMap<>();
        for (String word : Item.words(parameters)) {
            String[] pair = new String(Item.bytes(word), UTF_8).split("=", 2);
            startup.put(pair[0], pair[1]);
        }
        wire.logIn(protocol, database, startup).stream()
                .filter(reply -> "RvN".indexOf(reply.type()) < 0)
                .forEach(reply -> record(reply, outcome));
    }

    void play(List<Item> items, Outcome outcome) {
        List<byte[]> messages = new ArrayList<>();
        List<String> actions = new ArrayList<>();
        for (Item item : items) {
            switch (item.verb()) {
                case "login", "hangup", "cancel", "later", "read", "end" -> actions.add(item.verb());
                default -> messages.addAll(item.messages());
            }
        }
        messages.stream().filter(message -> message[0] != 'X').forEach(message -> owed.sent((char) message[0]));
        wire.send(messages.toArray(byte[][]::new));
        if (actions.contains("cancel")) {
            wire.cancel();
        }
        if (actions.contains("hangup")) {
            close();
        }
        while (open && !actions.contains("later") && (owed.isDue() || actions.contains("end"))) {
            receive(outcome);
        }
        atRest &= owed.isNothing();
    }

    private void receive(Outcome outcome) {
        Reply reply = wire.read(PATIENCE);
        if (reply.type() == 'A') {
            notified(reply);
            outcome.notifiedBefore = atRest ? notifications.size() : outcome.notifiedBefore;
            if (inTransaction && outcome.replies.isEmpty()) {
                outcome.replies.add("a notification inside a transaction");
            }
        } else {
            owed.received(reply.type());
            record(reply, outcome);
        }
    }

    private void record(Reply reply, Outcome outcome) {
        outcome.add(reply);
        atRest = reply.toString().equals("Z I");
        if (atRest) {
            // Their order is kept within each channel.
            notifications.sort(Comparator.comparing(text -> text.substring(0, text.indexOf("{x00}"))));
            outcome.replies.addAll(notifications);
            notifications.clear();
        }
        inTransaction = reply.type() == 'Z' && !atRest;
        if (reply.type() == 'Z') {
            wire.parameters().forEach((name, value) -> {
                if (!value.equals(reported.get(name))) {
                    outcome.replies.add("S " + name + "=" + Outcome.escape(value));
                }
            });
            reported = Map.copyOf(wire.parameters());
        } else if (reply.equals(Reply.CLOSED) || reply.equals(Reply.SILENCE)) {
            close();
        }
    }

    /** They have to come unasked. */
    void awaitNotifications(int count, Outcome outcome) {
        while (open && notifications.size() < count) {
            receive(outcome);
        }
    }

    /** Returns once the proxy has finished with the last transaction, by a request that needs no backend. */
    void awaitSettlement(Outcome outcome) {
        if (open && atRest) {
            for (Reply reply : wire.exchange(Send.close('P', "none"), Send.sync())) {
                if (reply.type() == 'A') {
                    notified(reply);
                } else if (reply.type() != '3' && !reply.toString().equals("Z I")) {
                    record(reply, outcome);
                }
            }
        }
    }

    private void notified(Reply reply) {
        notifications.add("A " + Outcome.escape(reply.body().substring(Integer.BYTES)));
    }

    boolean isOpen() {
        return open;
    }

    int processId() {
        return wire.key().length == 0 ? 0 : ByteBuffer.wrap(wire.key()).getInt();
    }

    void close() {
        open = false;
        wire.close();
    }
}
