package idgen;

import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The IDs of one namespace in one result type. A SEGMENT's buffer is a reserve: it holds IDs for a whole outage, and they do not
 * age. Instead, the server must have confirmed them within maxAge, unless it does not answer.
 *
 * <p>Between open and publish, the lock is held and the cursor's IDs are back in the queue. At most one refill runs at a time.
 */
final class Buffer {
    private static final long SECOND = 1_000_000_000L;
    private static final long LIST_SIZE_MAX = 100_000;
    private static final long TEXTS_MAX = 1_000_000;

    /** The run that calls take from without the lock. A reserve's is taken away by the timer, so that calls need no clock. */
    private record Cursor(Run run, boolean isTimed, AtomicLong taken) { }

    private final IdGenClient client;
    private final Options options;
    private final String namespace;
    private final String result;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Queue queue = new Queue();
    private final Rate rate;
    private final Rate slowRate = new Rate(Duration.ofMinutes(1));
    private volatile Cursor cursor;
    /** Null unless this is a reserve. */
    private Server.Bounds bounds;
    private long usableUntil;
    private long renewAt;
    private long grewAt = -SECOND;
    private long wanted;
    private long issued;
    private long issuedAtRefill;
    private long refills;
    private boolean isRefilling;
    /** Nothing is fetched ahead, as the namespace is audited or nearly used up. */
    private boolean isExact;
    private IdGenException failure;
    private long failedRequestAt;
    private long notBefore;

    Buffer(IdGenClient client, Options options, String namespace, String result) {
        this.client = client;
        this.options = options;
        this.namespace = namespace;
        this.result = result;
        this.rate = new Rate(options.maxAge().dividedBy(4));
    }

    long nextNumber() {
        Cursor current = cursor;
        long index = claim(current);
        return index >= 0 ? current.run.number(index) : take(1).get(0).number(0);
    }

    Object nextValue() {
        Cursor current = cursor;
        long index = claim(current);
        return index >= 0 ? current.run.value(index) : take(1).get(0).value(0);
    }

    private long claim(Cursor current) {
        if (current == null || current.isTimed && client.now() > current.run.expiresAt()) {
            return -1;
        }
        long index = current.taken.getAndIncrement();
        return index < current.run.size() ? index : -1;
    }

    /** That many IDs or none. */
    List<Run> take(long size) {
        long began = client.now();
        open();
        try {
            count(began, 1, size);
            while (!canServe(began, size)) {
                await(began, size);
            }
            List<Run> runs = new ArrayList<>();
            for (long left = size; left > 0; left -= runs.get(runs.size() - 1).size()) {
                runs.add(queue.take(left));
            }
            issued += size;
            prefetchIfDue();
            return runs;
        } finally {
            publish();
        }
    }

    private boolean canServe(long began, long size) {
        client.requireOpen();
        if (bounds == null) {
            queue.dropExpired(began);
            return queue.size() >= size;
        }
        long now = client.now();
        // A call that the reserve could serve does not wait long for a silent server.
        if (began > usableUntil && (isCutOff() || now - began > Math.min(SECOND, options.maxAge().toNanos() / 4))) {
            usableUntil = now + options.maxAge().toNanos();
        }
        return queue.size() >= size && began <= usableUntil;
    }

    private boolean isCutOff() {
        return failure instanceof IdGenException.Unavailable;
    }

    private void await(long began, long size) {
        long now = client.now();
        // A refusal may be out of date for a call that began after the request.
        if (failure != null && (failedRequestAt >= began || isCutOff() && (isRefilling || now < notBefore))) {
            throw failure;
        }
        if (now - began > options.retryFor().plus(options.requestTimeout()).toNanos() + size * 1000) {
            throw new IdGenException.Unavailable("no reply in time. Does the DataSource have a connection to spare?", null);
        }
        wanted += size;
        try {
            startRefill(false);
            changed.awaitNanos(client.tickNanos());
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IdGenException.Unavailable("the call was interrupted", interrupted);
        } finally {
            wanted -= size;
            closeCursor();
        }
    }

    /** For the timer. */
    void tick() {
        open();
        try {
            if (issued > issuedAtRefill) {
                prefetchIfDue();
            }
        } finally {
            publish();
        }
    }

    private void open() {
        lock.lock();
        closeCursor();
    }

    private void closeCursor() {
        Cursor current = cursor;
        long taken = 0;
        if (current != null) {
            cursor = null;
            // A call that still holds the cursor now gets an index past its end.
            taken = Math.min(current.taken.getAndSet(current.run.size()), current.run.size());
            queue.putBack(current.run.slice(taken, current.run.size()));
        }
        issued += taken;
        count(client.now(), taken, taken);
    }

    private void count(long now, long calls, long ids) {
        rate.add(now, calls, ids);
        slowRate.add(now, calls, ids);
    }

    /** The cursor ends where a prefetch is due, so that a call then comes for the lock. */
    private void publish() {
        try {
            if (client.isClosed()) {
                queue.clear();
                changed.signalAll();
            } else if (queue.size() > 0 && (bounds == null || client.now() + 2 * client.tickNanos() < usableUntil)) {
                long aboveLow = queue.size() - ahead() / 2;
                cursor = new Cursor(queue.take(aboveLow > 0 ? aboveLow : queue.size()), bounds == null, new AtomicLong());
            }
        } finally {
            lock.unlock();
        }
    }

    private long ahead() {
        return isExact ? 0 : Math.min(rate.expected(), options.maxBatch());
    }

    private double perSecond() {
        return Math.max(rate.perSecond(), slowRate.perSecond());
    }

    private long lacking() {
        long size = Math.min((long) (perSecond() * options.outage().plus(options.maxAge()).toMillis() / 1000), bounds.sizeMax());
        return ("int64".equals(result) ? size : Math.min(size, TEXTS_MAX)) - queue.size();
    }

    private void prefetchIfDue() {
        long now = client.now();
        boolean isGrowing = bounds != null && !isExact && now >= grewAt + SECOND && lacking() > queue.size() / 20;
        boolean isDue = (ahead() > 0 || bounds != null) && now >= renewAt || ahead() > 0 && queue.size() <= ahead() / 2;
        if ((isGrowing || isDue) && now >= notBefore) {
            startRefill(true);
        }
    }

    private void startRefill(boolean isPrefetch) {
        if (isRefilling) {
            return;
        }
        long now = client.now();
        long size = wanted - queue.size();
        if (bounds == null ? isPrefetch || size > 0 : size + ahead() / 2 >= 0) {
            size = Math.max(size, ahead());
        }
        // One step a second, so that a failover's margin covers the steps that it loses.
        if (bounds != null && !isExact && now >= grewAt + SECOND) {
            grewAt = now;
            long step = (long) (perSecond() * Math.max(3, options.maxAge().toSeconds() / 2)) + bounds.step();
            size = Math.max(size, Math.min(lacking(), step));
        }
        long fetched = Math.min(size, options.maxBatch());
        long needed = Math.min(wanted - queue.size(), fetched);
        boolean isProbe = isCutOff();
        isRefilling = true;
        issuedAtRefill = issued;
        client.inBackground(() -> refill(fetched, needed, now, isProbe));
    }

    private void refill(long size, long needed, long startedAt, boolean isProbe) {
        IdGenException error = null;
        try {
            client.retry(!isProbe, connection -> fetch(connection, size, needed));
        } catch (RuntimeException thrown) {
            error = thrown instanceof IdGenException known ? known : new IdGenException.Unavailable(thrown.toString(), thrown);
        }
        IdGenException outcome = error;
        change(() -> {
            isRefilling = false;
            isExact |= outcome instanceof IdGenException.Exhausted;
            // Fewer may still be left than were asked for.
            failure = outcome instanceof IdGenException.Exhausted && size > needed ? null : outcome;
            failedRequestAt = isCutOff() ? client.now() : startedAt;
            notBefore = outcome == null ? 0 : client.now() + options.probeInterval().toNanos();
            if (outcome != null && outcome.isRefusal()) {
                queue.clear();
                bounds = null;
            }
        });
    }

    private void fetch(Connection connection, long size, long needed) {
        Server server = client.server();
        // The clock is read first and the period next, so that any delay makes the IDs expire early, and never late.
        long askedAt = client.now();
        long maxAge = options.maxAge().toNanos();
        Server.Description described = server.describe(connection, namespace);
        if ("GAPLESS".equals(described.generator())) {
            throw new IdGenException.Invalid("a GAPLESS number needs your transaction: use nextGapless", null);
        }
        boolean isSegment = "SEGMENT".equals(described.generator());
        boolean isReserve = isSegment && !described.isAudited()
                && described.periodLeftNanos() > 1e17 && options.outage().toNanos() > maxAge;
        Server.Bounds confirmed = isReserve ? server.bounds(connection, namespace) : null;
        change(() -> {
            confirm(confirmed, described.isAudited());
            usableUntil = askedAt + maxAge;
            renewAt = askedAt + (isReserve ? maxAge / 2 : maxAge / 4 * 3);
        });
        long count = described.isAudited() ? needed : size;
        long expiresAt = askedAt + Math.min(maxAge, described.periodLeftNanos());
        if (count > 0) {
            List<Run> runs = isSegment && "int64".equals(result)
                    ? server.ranges(connection, namespace, count, expiresAt)
                    : server.batch(connection, namespace, result, Math.min(count, LIST_SIZE_MAX), expiresAt);
            change(() -> {
                runs.forEach(queue::add);
                refills++;
                isExact = described.isAudited() || isExact && refills % 64 != 0;
            });
        }
    }

    /** Drops what the server no longer allows. A text does not show its number. */
    private void confirm(Server.Bounds now, boolean isAudited) {
        Server.Bounds then = bounds;
        bounds = now;
        if (then == null || now == null) {
            if (then != now || isAudited && !isExact) {
                queue.clear();
            }
        } else if (!now.epoch().equals(then.epoch())
                || !"int64".equals(result) && (now.floor() != then.floor() || now.maxId() < then.maxId())) {
            queue.clear();
        } else {
            queue.keepBetween(now.floor(), now.maxId());
        }
    }

    private void change(Runnable work) {
        open();
        try {
            work.run();
            changed.signalAll();
        } finally {
            publish();
        }
    }

    Stats stats() {
        open();
        try {
            double seconds = perSecond() > 0 ? queue.size() / perSecond() : 0;
            Duration left = Duration.ofMillis((long) Math.min(seconds * 1000, bounds == null ? options.maxAge().toMillis() : 1e12));
            return new Stats(issued, queue.discarded(), 0, refills, 0, queue.size(), left, isCutOff());
        } finally {
            publish();
        }
    }
}
