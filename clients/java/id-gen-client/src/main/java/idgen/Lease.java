package idgen;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** The lease of a namespace whose snowflakes are made in this process. One thread gets, renews and ends it. */
final class Lease {
    private static final long DURATION_MS_MAX = 15 * 60_000;

    private final IdGenClient client;
    private final Options options;
    private final String namespace;
    private final AtomicBoolean isStarted = new AtomicBoolean();
    private final CountDownLatch asked = new CountDownLatch(1);
    private final CountDownLatch stopped = new CountDownLatch(1);
    private final AtomicLong renewals = new AtomicLong();
    private final AtomicLong issuedEarlier = new AtomicLong();
    private volatile Window window;

    Lease(IdGenClient client, Options options, String namespace) {
        this.client = client;
        this.options = options;
        this.namespace = namespace;
    }

    /** Below zero if there is no lease for the present. */
    long next() {
        Window current = window;
        if (current == null && asked.getCount() > 0) {
            if (!isStarted.getAndSet(true)) {
                client.inBackground(this::keep);
            }
            IdGenClient.await(asked, options.requestTimeout());
            current = window;
        }
        long id = current == null ? Window.ENDED : current.next(client.now());
        for (; id == Window.FULL; id = current.next(client.now())) {
            LockSupport.parkNanos(50_000);
        }
        return id;
    }

    /** It renews within maxAge, which is also how a refusal reaches the client. */
    private void keep() {
        try {
            Duration pause;
            do {
                pause = Duration.ofMillis(Math.min(options.maxAge().toMillis(), DURATION_MS_MAX) / 2);
                try {
                    renew();
                } catch (RuntimeException error) {
                    if (error instanceof IdGenException known && (known.isRefusal() || known instanceof IdGenException.Invalid)) {
                        end();
                    } else {
                        pause = Collections.min(List.of(pause, options.probeInterval()));
                    }
                }
                asked.countDown();
            } while (!client.awaitClose(pause));
            end();
        } finally {
            stopped.countDown();
        }
    }

    private void renew() {
        Window earlier = window;
        long durationMs = Math.min(options.outage().plus(options.maxAge()).toMillis(), DURATION_MS_MAX);
        Server.Grant grant = client.server().lease(namespace, options.holder(), durationMs, earlier == null ? null : earlier.token());
        Window renewed = new Window(grant, client.now(), earlier);
        renewals.incrementAndGet();
        if (earlier != null && !earlier.token().equals(grant.token())) {
            end();
        }
        window = renewed;
        // A shard field needs a key. And after the server's clock has stepped far back, only a new lease can follow it.
        long grantedMs = Math.min(durationMs, grant.untilMs() - grant.clockUs() / 1000);
        if (grant.shardBits() > 0 || renewed.nanosLeft(client.now()) / 1_000_000 < grantedMs / 2) {
            end();
        }
    }

    private void end() {
        Window ended = window;
        if (ended == null) {
            return;
        }
        window = null;
        long lastUsedMs = ended.seal();
        issuedEarlier.addAndGet(ended.issued());
        try {
            client.server().endLease(ended.token(), lastUsedMs);
        } catch (IdGenException unreachable) {
            // The lease then runs out by itself.
            return;
        }
    }

    /** Waits briefly for the lease to be ended. The client must be closed. */
    void close() {
        if (isStarted.getAndSet(true)) {
            IdGenClient.await(stopped, Duration.ofSeconds(2));
        }
        asked.countDown();
        window = null;
    }

    Stats stats() {
        Window current = window;
        long issued = issuedEarlier.get() + (current == null ? 0 : current.issued());
        Duration left = Duration.ofNanos(current == null ? 0 : Math.max(0, current.nanosLeft(client.now())));
        return new Stats(issued, 0, 0, 0, renewals.get(), 0, left, false);
    }
}
