package dev.headroom.proxy.handover;

import dev.headroom.proxy.handover.Message.Carrier;
import dev.headroom.proxy.handover.Message.Client;
import dev.headroom.proxy.handover.Message.Go;
import dev.headroom.proxy.handover.Message.Signal;
import dev.headroom.proxy.handover.Message.Welcome;
import dev.headroom.proxy.io.Link;
import dev.headroom.wire.BackendMessages;
import dev.headroom.wire.Frame;
import dev.headroom.wire.Frames;
import dev.headroom.wire.FrontendMessages;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A new JVM would keep its first clients waiting while it loads classes, hashes passwords and opens backends. So before it
 * takes any, it offers itself copies of a few, and sends harmless reads as those. It starts slowly, because the older
 * process is serving on the same processors. Its state belongs to the first loop.
 */
final class Rehearsal {
    private static final int MOST_CLIENTS = 32;
    private static final int REQUESTS_FOR_EACH_REAL_CLIENT = 20;
    private static final Duration LONGEST = Duration.ofSeconds(8);

    /** Between the starts of two clients, each of which opens a backend. */
    private static final Duration STAGGER = Duration.ofMillis(50);

    /** Requests a second at first, and how many more for each that has been sent. */
    private static final double FIRST_RATE = 700;

    private static final double GROWTH = 0.4;

    /** A client then leaves and another comes, since compiled code that has never seen that would be thrown away. */
    private static final int REQUESTS_IN_A_SESSION = 64;

    private static final int KINDS = 8;
    private static final String NAME = "headroom_rehearsal";
    private static final String READ = "SELECT amname FROM pg_catalog.pg_am WHERE oid = ";

    private final ProxyParts parts;
    private final int clients;
    private final long requests;
    private long sent;

    private Rehearsal(ProxyParts parts, int clients, long requests) {
        this.parts = parts;
        this.clients = clients;
        this.requests = requests;
    }

    /** Blocks. A failure only leaves the process less ready. */
    static void run(ProxyParts parts, Welcome welcome) {
        List<Client> samples = welcome.samples();
        // Under a budget, what this process opens is taken from the older one.
        int backends = parts.tenants().fleet == null ? Math.min(welcome.backends() / 2, MOST_CLIENTS) : 2;
        int count = samples.isEmpty() ? 0 : Math.max(samples.size(), backends);
        Rehearsal rehearsal = new Rehearsal(parts, count, (long) REQUESTS_FOR_EACH_REAL_CLIENT * welcome.clients());
        List<CompletableFuture<Void>> all = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            CompletableFuture<Void> done = new CompletableFuture<>();
            all.add(done.completeOnTimeout(null, LONGEST.toNanos(), TimeUnit.NANOSECONDS));
            Copy copy = rehearsal.new Copy(samples.get(i % samples.size()), done);
            // It keeps its backend busy until the last has started.
            long sleep = STAGGER.toMillis() * (count - 1 - i);
            parts.loop()
                    .schedule(
                            () -> copy.start("SELECT pg_catalog.pg_sleep(" + sleep + " / 1000.0)"),
                            i * STAGGER.toNanos());
        }
        all.forEach(CompletableFuture::join);
    }

    /** One session as a sample. */
    private final class Copy implements Link.Reader {
        private final Client sample;
        private final CompletableFuture<Void> done;
        private @Nullable Link link;
        private int step;

        Copy(Client sample, CompletableFuture<Void> done) {
            this.sample = sample;
            this.done = done;
        }

        void start(String firstQuery) {
            Conversation offer;
            try {
                offer = parts.connect(parts.name());
            } catch (IOException e) {
                done.complete(null);
                return;
            }
            offer.on(answer -> begin(offer, answer, firstQuery), () -> done.complete(null));
            offer.send(new Client(
                    sample.database(),
                    sample.user(),
                    NAME,
                    "",
                    sample.vouching(),
                    sample.secrets(),
                    Carrier.THIS_CONNECTION,
                    null,
                    "",
                    sample.session()));
        }

        @SuppressWarnings("FutureReturnValueIgnored") // It cannot fail.
        private void begin(Conversation offer, Message answer, String firstQuery) {
            if (answer == Signal.YES) {
                offer.send(new Go("", ""));
                link = offer.detach();
                link.setReader(this);
                FrontendMessages.query(link.out(), firstQuery);
                done.thenRun(() -> offer.link.execute(offer.link::abort));
            }
        }

        @Override
        public void read(ByteBuf in) {
            for (Frame frame = Frame.readShort(in); frame != null; frame = Frame.readShort(in)) {
                boolean ready = frame.type() == BackendMessages.READY_FOR_QUERY;
                if (frame.type() == BackendMessages.ERROR_RESPONSE
                        || (ready && sent >= requests && step % KINDS == 0)) {
                    done.complete(null);
                } else if (ready) {
                    parts.loop().schedule(this::next, (long)
                            (TimeUnit.SECONDS.toNanos(clients) / (FIRST_RATE + GROWTH * sent)));
                }
            }
        }

        private void next() {
            Link own = link;
            if (own == null || done.isDone()) {
                return;
            }
            sent++;
            if (step < REQUESTS_IN_A_SESSION) {
                write(own.out(), step++);
            } else {
                link = null;
                own.abort();
                new Copy(sample, done).start(READ + 0);
            }
        }

        @Override
        public void failed(Throwable cause) {
            done.complete(null);
        }

        @Override
        public void closed() {
            if (link != null) {
                done.complete(null);
            }
        }
    }

    /** A little of each way in which drivers send their work. */
    private static void write(ByteBuf out, int step) {
        if (step == 0) {
            FrontendMessages.parse(out, NAME, READ + "$1");
        }
        switch (step % KINDS) {
            case 0, 1, 4 -> run(out, NAME);
            case 2 -> FrontendMessages.query(out, "BEGIN");
            case 5 -> FrontendMessages.query(out, "COMMIT");
            case 6 -> {
                FrontendMessages.parse(out, "", READ + "$1");
                run(out, "");
            }
            default -> FrontendMessages.query(out, READ + step);
        }
    }

    private static void run(ByteBuf out, String statement) {
        FrontendMessages.bind(out, "", statement, "403");
        FrontendMessages.naming(out, FrontendMessages.DESCRIBE, FrontendMessages.PORTAL, "");
        FrontendMessages.execute(out, "");
        Frames.write(out, FrontendMessages.SYNC);
    }
}
