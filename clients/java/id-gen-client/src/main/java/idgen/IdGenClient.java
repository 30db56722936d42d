package idgen;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import javax.sql.DataSource;

/**
 * Issues IDs from buffers that it fills in the background, and from leases. Make one for the process, and close it at the end.
 *
 * <p>Its own requests run on its own threads, and so never join a caller's transaction. The DataSource must have a connection to
 * spare while callers wait: a small pool of its own is best.
 */
public final class IdGenClient implements IdGen, AutoCloseable {
    /** All that the client keeps for one name. The lease is null unless it is local. */
    private record Namespace(Buffer numbers, Buffer texts, Buffer uuids, Lease lease, LongAdder issuedInTransactions, LongAdder failed) {
        List<Buffer> buffers() {
            return List.of(numbers, texts, uuids);
        }
    }

    private final Options options;
    private final Server server;
    private final long startedAt = System.nanoTime();
    private final ConcurrentHashMap<String, Namespace> namespaces = new ConcurrentHashMap<>();
    private final Map<Consumer<String>, Set<String>> listeners = new ConcurrentHashMap<>();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final ExecutorService threads = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "id-gen");
        thread.setDaemon(true);
        return thread;
    });

    /** It does not connect yet. */
    public IdGenClient(DataSource dataSource, Options options) {
        this.options = options;
        this.server = new Server(dataSource, options);
        threads.execute(() -> {
            while (!awaitClose(Duration.ofNanos(tickNanos()))) {
                namespaces.values().forEach(namespace -> namespace.buffers().forEach(Buffer::tick));
                tellListeners();
            }
        });
    }

    public IdGenClient(DataSource dataSource) {
        this(dataSource, Options.DEFAULTS);
    }

    @Override
    public long nextId(String name) {
        Namespace namespace = namespace(name);
        try {
            long id = namespace.lease == null ? -1 : namespace.lease.next();
            return id >= 0 ? id : namespace.numbers.nextNumber();
        } catch (IdGenException error) {
            throw failed(name, error);
        }
    }

    @Override
    public String nextStringId(String name) {
        return call(name, namespace -> (String) namespace.texts.nextValue());
    }

    @Override
    public UUID nextUuid(String name) {
        return call(name, namespace -> (UUID) namespace.uuids.nextValue());
    }

    @Override
    public long[] nextIds(String name, int size) {
        if (namespace(name).lease != null) {
            return LongStream.generate(() -> nextId(name)).limit(checkedSize(size)).toArray();
        }
        return call(name, namespace -> namespace.numbers.take(checkedSize(size)).stream()
                .flatMapToLong(run -> LongStream.range(0, run.size()).map(run::number)).toArray());
    }

    @Override
    public List<String> nextStringIds(String name, int size) {
        return call(name, namespace -> namespace.texts.take(checkedSize(size)).stream()
                .flatMap(run -> LongStream.range(0, run.size()).mapToObj(index -> (String) run.value(index))).toList());
    }

    @Override
    public long nextGapless(Connection connection, String name, String scope) {
        return gapless(connection, "int64", name, scope, row -> row.getLong(2));
    }

    @Override
    public String nextGaplessString(Connection connection, String name, String scope) {
        return gapless(connection, "string", name, scope, row -> row.getString(2));
    }

    @Override
    public Claim claim(Connection connection, String name, String key, String requestHash) {
        String arguments = String.join(", ", Server.literal(name), Server.literal(key), Server.literal(requestHash));
        return inTransaction(connection, name, "id, value, is_new FROM @.id_claim(" + arguments + ")",
                row -> new Claim(row.getLong(2), row.getString(3), row.getBoolean(4)));
    }

    /** For each namespace that has been used. */
    public Map<String, Stats> stats() {
        Map<String, Stats> all = new TreeMap<>();
        namespaces.keySet().forEach(name -> all.put(name, stats(name)));
        return all;
    }

    /** Tells the listener of each namespace soon after it has first issued an ID, or at once if it has. For metrics. */
    public void forEachNamespace(Consumer<String> listener) {
        listeners.put(listener, ConcurrentHashMap.newKeySet());
        tellListeners();
    }

    private void tellListeners() {
        listeners.forEach((listener, told) -> namespaces.keySet().stream()
                .filter(name -> !told.contains(name) && stats(name).issued() > 0 && told.add(name)).forEach(listener));
    }

    /** All zero for a namespace that has not been used. */
    public Stats stats(String name) {
        Namespace namespace = namespaces.get(name);
        if (namespace == null) {
            return new Stats(0, 0, 0, 0, 0, 0, Duration.ZERO, false);
        }
        List<Stats> parts = namespace.buffers().stream().map(Buffer::stats).toList();
        Stats lease = namespace.lease == null ? stats("") : namespace.lease.stats();
        Duration left = parts.stream().map(Stats::timeLeft).filter(each -> !each.isZero()).min(Duration::compareTo).orElse(Duration.ZERO);
        return new Stats(parts.stream().mapToLong(Stats::issued).sum() + lease.issued() + namespace.issuedInTransactions.sum(),
                parts.stream().mapToLong(Stats::discarded).sum(), namespace.failed.sum(), parts.stream().mapToLong(Stats::refills).sum(),
                lease.renewals(), parts.stream().mapToLong(Stats::buffered).sum(), Collections.max(List.of(left, lease.timeLeft())),
                parts.stream().anyMatch(Stats::isCutOff));
    }

    /** Discards the buffers and ends the leases. It leaves the DataSource open. */
    @Override
    public void close() {
        closed.countDown();
        for (Namespace namespace : namespaces.values()) {
            namespace.buffers().forEach(Buffer::tick);
            Optional.ofNullable(namespace.lease).ifPresent(Lease::close);
        }
        threads.shutdown();
    }

    static int checkedSize(int size) {
        if (size < 0 || size > BATCH_SIZE_MAX) {
            throw new IdGenException.Invalid("size is " + size + ", and must be from 0 to " + BATCH_SIZE_MAX, null);
        }
        return size;
    }

    private Namespace namespace(String name) {
        Namespace found = name == null ? null : namespaces.get(name);
        if (found != null) {
            return found;
        }
        requireOpen();
        if (name == null || name.isEmpty()) {
            throw new IdGenException.Unknown("a namespace needs a name", null);
        }
        return namespaces.computeIfAbsent(name, key -> new Namespace(new Buffer(this, options, key, "int64"),
                new Buffer(this, options, key, "string"), new Buffer(this, options, key, "uuid"),
                options.local().contains(key) ? new Lease(this, options, key) : null, new LongAdder(), new LongAdder()));
    }

    private <T> T call(String name, Function<Namespace, T> work) {
        try {
            return work.apply(namespace(name));
        } catch (IdGenException error) {
            throw failed(name, error);
        }
    }

    private IdGenException failed(String name, IdGenException error) {
        Optional.ofNullable(name).map(namespaces::get).ifPresent(namespace -> {
            namespace.failed.increment();
            // Or each wrong name would cost memory and a label in the metrics, for good.
            if (error instanceof IdGenException.Unknown && namespace.lease == null && stats(name).issued() == 0) {
                namespaces.remove(name);
            }
        });
        return error;
    }

    private <T> T gapless(Connection connection, String result, String name, String scope, Server.Reader<T> reader) {
        try {
            if (connection.getAutoCommit()) {
                throw new IdGenException.Invalid("a GAPLESS number needs a transaction: turn autoCommit off", null);
            }
        } catch (SQLException error) {
            throw IdGenException.of(error);
        }
        String arguments = Server.literal(name) + ", " + Server.literal(scope);
        return inTransaction(connection, name, "@.id_next_" + result + "(" + arguments + ")", reader);
    }

    private <T> T inTransaction(Connection connection, String name, String selection, Server.Reader<T> reader) {
        return call(name, namespace -> {
            requireOpen();
            // Asked first, to tell DISABLED from the other causes of its SQLSTATE: an error ends the transaction.
            server.describe(connection, name);
            T value = server.query(connection, selection, reader).get(0);
            namespace.issuedInTransactions.increment();
            return value;
        });
    }

    /** Repeats a request while the server is unavailable, for retryFor. That is safe: a lost reply is only a gap. */
    void retry(boolean isPatient, Consumer<Connection> request) {
        long giveUpAt = now() + (isPatient ? options.retryFor().toNanos() : 0);
        for (long pauseMs = 20; ; pauseMs = Math.min(2 * pauseMs, 500)) {
            try {
                server.withConnection(connection -> {
                    request.accept(connection);
                    return null;
                });
                return;
            } catch (IdGenException.Unavailable error) {
                Duration pause = Duration.ofMillis(ThreadLocalRandom.current().nextLong(pauseMs / 2, pauseMs));
                if (error.isRefusal() || now() >= giveUpAt || awaitClose(pause)) {
                    throw error;
                }
            }
        }
    }

    void inBackground(Runnable work) {
        try {
            threads.execute(work);
        } catch (RejectedExecutionException shutDown) {
            requireOpen();
            throw shutDown;
        }
    }

    Server server() {
        return server;
    }

    long now() {
        return System.nanoTime() - startedAt;
    }

    long tickNanos() {
        return Math.max(1_000_000, Math.min(100_000_000, options.maxAge().toNanos() / 8));
    }

    boolean isClosed() {
        return closed.getCount() == 0;
    }

    void requireOpen() {
        if (isClosed()) {
            throw new IdGenException.Invalid("the client is closed", null);
        }
    }

    boolean awaitClose(Duration duration) {
        return await(closed, duration);
    }

    /** False if the time ran out. */
    static boolean await(CountDownLatch latch, Duration duration) {
        try {
            return latch.await(duration.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return true;
        }
    }
}
