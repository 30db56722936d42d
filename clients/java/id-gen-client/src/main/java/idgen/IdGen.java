package idgen;

import java.sql.Connection;
import java.util.List;
import java.util.UUID;

/**
 * Issues IDs from the namespaces of a database that has id_gen. {@link IdGenClient} and {@link FakeIdGen} implement it. Each call
 * is safe for any number of threads, and fails with an {@link IdGenException}.
 */
public interface IdGen {
    /** The greatest size of a batch. */
    int BATCH_SIZE_MAX = 10_000_000;

    long nextId(String namespace);

    String nextStringId(String namespace);

    UUID nextUuid(String namespace);

    /** All of them or none. They are not always consecutive. */
    long[] nextIds(String namespace, int size);

    List<String> nextStringIds(String namespace, int size);

    /** The next GAPLESS number of a scope, which may be empty. A rollback of the connection's transaction gives it back. */
    long nextGapless(Connection connection, String namespace, String scope);

    String nextGaplessString(Connection connection, String namespace, String scope);

    /** A new ID for a new key, and else that key's ID, in the connection's transaction. The request hash may be null. */
    Claim claim(Connection connection, String namespace, String key, String requestHash);

    /** The ID of an idempotency key. Its number is 0 if the generator has none. */
    record Claim(long id, String value, boolean isNew) { }
}
