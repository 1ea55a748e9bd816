package dev.headroom.proxy.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.headroom.proxy.state.ClientStatement;
import dev.headroom.proxy.state.SessionSettings;
import dev.headroom.proxy.state.SettingsSql;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frames;
import dev.headroom.wire.sql.Analysis;
import dev.headroom.wire.sql.Command;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Sends a Query or an Execute that holds {@link Command}s, and applies each when its completion tag comes back.
 *
 * <p>On its own connection a client's RESET returns to its startup settings, but a backend has none. So each RESET of
 * such a setting is followed by a SET, whose completion the client does not see.
 */
final class CommandWatch implements Observer {
    private final Lease lease;
    private final Session session;
    private final Analysis analysis;
    private final ArrayDeque<Command.Prepare> prepares = new ArrayDeque<>();
    private final ArrayDeque<String> deallocations = new ArrayDeque<>();
    private final BitSet addedSets = new BitSet();
    private int setsCompleted;
    private boolean blocks;

    CommandWatch(Lease lease, Analysis analysis) {
        this.lease = lease;
        this.analysis = analysis;
        session = lease.session();
        for (Command command : analysis.commands()) {
            if (command instanceof Command.Reset reset) {
                lease.footprint.reset(reset.name());
            } else if (command instanceof Command.NeedsDatabase database) {
                session.relay.vacate(Frames.fromRaw(database.name()));
            } else if (!(command instanceof Command.Execute)) {
                blocks = true;
            }
            if (command instanceof Command.Prepare prepare) {
                prepares.add(prepare);
            } else if (command instanceof Command.Deallocate deallocate && deallocate.name() != null) {
                deallocations.add(deallocate.name());
            }
        }
    }

    /** Whether what the client sends next depends on the outcome. */
    boolean blocks() {
        return blocks;
    }

    void sendQuery(Message query) {
        StringBuilder sql = new StringBuilder();
        String original = null;
        int copied = 0;
        for (Command command : analysis.commands()) {
            if (command instanceof Command.Reset reset) {
                for (String set : restoring(reset)) {
                    original = original == null ? query.text() : original;
                    sql.append(original, copied, reset.end()).append(';').append(set);
                    copied = reset.end();
                    addedSets.set(reset.position() + 1 + addedSets.cardinality());
                }
            }
        }
        if (original == null) {
            lease.backend.requests.forward(query, this);
        } else {
            query.skip();
            lease.backend.requests.query(
                    sql.append(original, copied, original.length()).toString(), Audience.CLIENT, this);
        }
    }

    void sendExecute(Message execute) {
        lease.backend.requests.forward(execute, this);
        for (Command command : analysis.commands()) {
            if (command instanceof Command.Reset reset) {
                restoring(reset).forEach(set -> lease.backend.requests.runWithin(set, null));
            }
        }
    }

    private List<String> restoring(Command.Reset reset) {
        List<String> sets = new ArrayList<>();
        session.startup.values().forEach((name, value) -> {
            if (reset.name() == null ? !SessionSettings.survivesResetAll(name) : name.equals(reset.name())) {
                sets.add(SettingsSql.set(name, value));
            }
        });
        return sets;
    }

    @Override
    public boolean reply(byte type, ByteBuf body) {
        if (type != BackendMessages.COMMAND_COMPLETE) {
            return true;
        }
        switch (Frames.readString(body)) {
            case "SET", "RESET" -> {
                return !addedSets.get(setsCompleted++);
            }
            case "PREPARE" -> prepared(prepares.remove());
            case "DEALLOCATE" -> deallocated(deallocations.remove());
            case "DEALLOCATE ALL" -> deallocatedAll();
            case "DISCARD ALL" -> {
                deallocatedAll();
                lease.discarded();
            }
            default -> {}
        }
        return true;
    }

    private void prepared(Command.Prepare prepare) {
        byte[] sql = prepare.sql().getBytes(ISO_8859_1);
        Analysis body = session.relay
                .shapes(session.link.loop())
                .analyze(sql, sql.length, session.reported().dialect());
        ClientStatement statement = new ClientStatement(sql, sql.length, body.withoutCommands(), true);
        session.statements.put(prepare.name(), statement);
        lease.ownNames.prepared(prepare.name(), statement);
    }

    private void deallocated(String name) {
        session.statements.put(name, null);
        lease.ownNames.closing(name);
    }

    private void deallocatedAll() {
        session.statements.clearNamed();
        lease.ownNames.clear();
        lease.backend.statements.clear();
    }
}
