package idgen;

import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Stands in for a client in unit tests. Each namespace and scope counts from 1, connections may be null, and nothing rolls back. */
public final class FakeIdGen implements IdGen {
    private record Claimed(long id, String requestHash) { }

    private final Map<List<String>, AtomicLong> counters = new ConcurrentHashMap<>();
    private final Map<List<String>, Claimed> claims = new ConcurrentHashMap<>();
    private final Map<String, IdGenException> failures = new ConcurrentHashMap<>();

    /** Makes the namespace's calls throw, until this is called with null. */
    public void fail(String namespace, IdGenException error) {
        failures.compute(namespace, (key, earlier) -> error);
    }

    @Override
    public long nextId(String namespace) {
        return nextGapless(null, namespace, "");
    }

    @Override
    public String nextStringId(String namespace) {
        return nextGaplessString(null, namespace, "");
    }

    @Override
    public UUID nextUuid(String namespace) {
        return new UUID(0x7000, Long.MIN_VALUE | nextId(namespace));
    }

    @Override
    public long[] nextIds(String namespace, int size) {
        return LongStream.generate(() -> nextId(namespace)).limit(IdGenClient.checkedSize(size)).toArray();
    }

    @Override
    public List<String> nextStringIds(String namespace, int size) {
        return Stream.generate(() -> nextStringId(namespace)).limit(IdGenClient.checkedSize(size)).toList();
    }

    @Override
    public long nextGapless(Connection connection, String namespace, String scope) {
        requireWorking(namespace);
        return counters.computeIfAbsent(List.of(namespace, scope), key -> new AtomicLong()).incrementAndGet();
    }

    @Override
    public String nextGaplessString(Connection connection, String namespace, String scope) {
        return Long.toString(nextGapless(connection, namespace, scope));
    }

    @Override
    public Claim claim(Connection connection, String namespace, String key, String requestHash) {
        requireWorking(namespace);
        AtomicBoolean isNew = new AtomicBoolean();
        Claimed claimed = claims.computeIfAbsent(List.of(namespace, key), absent -> {
            isNew.set(true);
            return new Claimed(nextId(namespace), requestHash);
        });
        if (requestHash != null && claimed.requestHash != null && !requestHash.equals(claimed.requestHash)) {
            throw new IdGenException.Conflict("the key was claimed with another request hash", null);
        }
        return new Claim(claimed.id, Long.toString(claimed.id), isNew.get());
    }

    private void requireWorking(String namespace) {
        IdGenException failure = failures.get(namespace);
        if (failure != null) {
            throw failure;
        }
    }
}
