package idgen;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Against the server and the PgBouncer that scripts/test-clients starts. Each request goes through that pooler. */
@EnabledIfEnvironmentVariable(named = "ID_GEN_POOLER_URL", matches = ".+")
class IdGenClientTest {
    private final HikariDataSource pool = new HikariDataSource();
    private final String name = "n" + ThreadLocalRandom.current().nextInt(1 << 30);

    IdGenClientTest() {
        pool.setJdbcUrl(System.getenv("ID_GEN_POOLER_URL"));
    }

    @AfterEach
    void closePool() {
        pool.close();
    }

    private String sql(String text) throws SQLException {
        try (Connection connection = pool.getConnection(); Statement statement = connection.createStatement()) {
            ResultSet rows = statement.executeQuery(text.replace("$n", "'" + name + "'"));
            rows.next();
            return rows.getString(1);
        }
    }

    /** The driver's own rollback is a named statement, which a PgBouncer before 1.21 loses. */
    private static void rollBack(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("ROLLBACK");
        }
    }

    @Test
    void threadsThatMixResultsGetEachIdOnce() throws Exception {
        sql("SELECT id_gen.register($n, 'SEGMENT')");
        ExecutorService threads = Executors.newFixedThreadPool(8);
        for (Duration outage : List.of(Duration.ofMillis(1), Duration.ofMinutes(5))) {
            try (IdGenClient ids = new IdGenClient(pool, Options.DEFAULTS.withMaxBatch(50).withOutage(outage))) {
                Set<Long> all = ConcurrentHashMap.newKeySet();
                Callable<Object> work = Executors.callable(() -> IntStream.range(0, 500).forEach(round -> {
                    all.add(ids.nextId(name));
                    all.add(Long.valueOf(ids.nextStringId(name)));
                    Arrays.stream(ids.nextIds(name, 3)).forEach(all::add);
                }));
                for (Future<Object> done : threads.invokeAll(Collections.nCopies(8, work))) {
                    done.get();
                }
                assertEquals(20_000, all.size());
                assertEquals(20_000, ids.stats(name).issued());
                assertEquals(170, new HashSet<>(ids.nextStringIds(name, 170)).size());
            }
        }
        threads.shutdown();
    }

    @Test
    void eachRefusalHasItsType() throws SQLException {
        IdGenClient ids = new IdGenClient(pool);
        assertEquals("42704", assertThrows(IdGenException.Unknown.class, () -> ids.nextId("it's '; @ ?")).getSqlState());
        assertTrue(ids.stats().isEmpty());
        sql("SELECT id_gen.register($n, 'SEGMENT', max_capacity => 25), id_gen.register($n || '.u', 'UUIDV7')");
        assertArrayEquals(LongStream.rangeClosed(1, 25).toArray(), LongStream.generate(() -> ids.nextId(name)).limit(25).toArray());
        assertThrows(IdGenException.Exhausted.class, () -> ids.nextId(name));
        assertThrows(IdGenException.Invalid.class, () -> ids.nextUuid(name));
        assertThrows(IdGenException.Invalid.class, () -> ids.nextIds(name, -1));
        assertEquals(7, ids.nextUuid(name + ".u").version());
        sql("UPDATE id_gen.id_namespace SET status = 'DISABLED' WHERE namespace = $n RETURNING 1");
        assertThrows(IdGenException.Disabled.class, () -> ids.nextStringId(name));
        ids.close();
        assertThrows(IdGenException.Invalid.class, () -> ids.nextUuid(name + ".u"));
    }

    @Test
    void anAuditedNamespaceIssuesOnlyWhatIsHandedOut() throws SQLException {
        sql("SELECT id_gen.register($n, 'SEGMENT', audit => true)");
        try (IdGenClient ids = new IdGenClient(pool)) {
            IntStream.rangeClosed(1, 200).forEach(expected -> assertEquals(expected, ids.nextId(name)));
        }
        assertEquals("200", sql("SELECT max(last_id) FROM id_gen.id_issue_log WHERE (namespace, issue_type) = ($n, 'SUCCESS')"));
    }

    @Test
    void gaplessNumbersAndClaimsShareTheCallersTransaction() throws SQLException {
        sql("SELECT id_gen.register($n, 'GAPLESS', options => '{\"period\": \"never\", \"width\": 2}')");
        try (IdGenClient client = new IdGenClient(pool); Connection connection = pool.getConnection()) {
            assertThrows(IdGenException.Invalid.class, () -> client.nextId(name));
            assertThrows(IdGenException.Invalid.class, () -> client.nextGapless(connection, name, ""));
            connection.setAutoCommit(false);
            assertEquals("01", client.nextGaplessString(connection, name, "Zürich'"));
            rollBack(connection);
            for (IdGen ids : List.of(client, new FakeIdGen())) {
                assertEquals(1, ids.nextGapless(connection, name, "Zürich'"));
                assertTrue(ids.claim(connection, name, "key", "a").isNew());
                assertEquals(1, ids.claim(connection, name, "key", null).id());
                assertThrows(IdGenException.Conflict.class, () -> ids.claim(connection, name, "key", "b"));
                rollBack(connection);
            }
        }
    }

    @Test
    void localSnowflakesAreTheLeasesAndItEndsOnClose() throws SQLException {
        sql("SELECT id_gen.register($n, 'SNOWFLAKE', options => '{\"layout\": \"sonyflake\"}'), id_gen.set_aside_workers($n, 1)");
        long[] made;
        try (IdGenClient ids = new IdGenClient(pool, Options.DEFAULTS.withLocal(Set.of(name)).withHolder(name))) {
            made = ids.nextIds(name, 2000);
            assertEquals(List.of(2000L, 0L, 1L), List.of(ids.stats(name).issued(), ids.stats(name).refills(), ids.stats(name).renewals()));
            assertTrue(ids.stats(name).timeLeft().toMinutes() >= 5);
        }
        assertArrayEquals(Arrays.stream(made).distinct().sorted().toArray(), made);
        assertEquals("t", sql("SELECT status = 'EXPIRED' AND lease_until = id_time(id, layout) + '10 ms' AND worker_id = "
                + "(id_parts(id, layout)).worker_id FROM id_gen.id_worker, int8('" + made[1999] + "') id WHERE instance_id = $n"));
    }

    @Test
    void aPoolWithNothingToSpareGivesAnError() throws SQLException {
        pool.setMaximumPoolSize(1);
        Options options = Options.DEFAULTS.withRetryFor(Duration.ofMillis(100)).withRequestTimeout(Duration.ofMillis(100));
        try (IdGenClient ids = new IdGenClient(pool, options); Connection held = pool.getConnection()) {
            assertTrue(assertThrows(IdGenException.Unavailable.class, () -> ids.nextId(name)).getMessage().contains("to spare"));
            assertFalse(held.isClosed());
        }
    }
}
