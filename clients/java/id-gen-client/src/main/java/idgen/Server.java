package idgen;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import javax.sql.DataSource;

/**
 * The requests. Each is one statement without parameters, so that a transaction pooler has no prepared statement to lose. Its text
 * holds a random tag, and a reply counts only if each row has it.
 */
final class Server {
    record Description(String generator, boolean isDisabled, boolean isAudited, long periodLeftNanos) { }

    record Bounds(String epoch, long floor, long maxId, long sizeMax, long step) { }

    record Grant(String token, long epochMs, long tickMs, int timeShift, int sequenceShift, int sequenceBits, int shardBits,
            long node, long fromMs, long untilMs, long clockUs) { }

    /** Reads a row, whose columns start at 2. */
    interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private final DataSource dataSource;
    private final int timeoutMs;
    private volatile String schema;

    Server(DataSource dataSource, Options options) {
        this.dataSource = Objects.requireNonNull(dataSource, "dataSource");
        this.timeoutMs = (int) Math.max(1, options.requestTimeout().toMillis());
    }

    /** SQL for a user's text. Hexadecimal digits mean the same under any setting. */
    static String literal(String text) {
        if (text == null) {
            return "NULL::text";
        }
        if (text.indexOf(0) >= 0 || !StandardCharsets.UTF_8.newEncoder().canEncode(text)) {
            throw new IdGenException.Invalid("PostgreSQL cannot receive a NUL, or half of a surrogate pair", null);
        }
        String hex = HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
        return "pg_catalog.convert_from(pg_catalog.decode('" + hex + "', 'hex'), 'UTF8')";
    }

    /** On a connection of the client's own, outside any transaction. */
    <T> T withConnection(Function<Connection, T> work) {
        try (Connection connection = dataSource.getConnection()) {
            connection.setAutoCommit(true);
            int timeoutBefore = connection.getNetworkTimeout();
            connection.setNetworkTimeout(Runnable::run, timeoutMs);
            try {
                return work.apply(connection);
            } catch (IdGenException.Unavailable error) {
                // A standby may be a primary that was demoted, and a new connection may reach its successor.
                if (Set.of("25006", "").contains(error.getSqlState())) {
                    connection.abort(Runnable::run);
                }
                throw error;
            } finally {
                restore(connection, timeoutBefore);
            }
        } catch (SQLException error) {
            throw IdGenException.of(error);
        }
    }

    private static void restore(Connection connection, int timeout) {
        try {
            connection.setNetworkTimeout(Runnable::run, timeout);
        } catch (SQLException closed) {
            // This failure is also what tells a pool to drop the connection.
            return;
        }
    }

    /** The selection follows SELECT, with an at sign for the extension's schema. */
    <T> List<T> query(Connection connection, String selection, Reader<T> reader) {
        String found = schema;
        if (found == null) {
            found = ask(connection, "(SELECT extnamespace::regnamespace::text FROM pg_catalog.pg_extension WHERE extname = 'id_gen')",
                    row -> row.getString(2)).get(0);
            if (found == null) {
                throw new IdGenException.Invalid("the extension id_gen is not installed in this database", null);
            }
            schema = found;
        }
        return ask(connection, selection.replace("@", found), reader);
    }

    private <T> List<T> ask(Connection connection, String selection, Reader<T> reader) {
        String tag = Long.toHexString(ThreadLocalRandom.current().nextLong());
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.setFetchSize(0);
            List<T> values = new ArrayList<>();
            ResultSet rows = statement.executeQuery("SELECT '" + tag + "', " + selection);
            while (rows.next()) {
                require(tag.equals(rows.getString(1)));
                values.add(reader.read(rows));
            }
            require(!values.isEmpty());
            return values;
        } catch (SQLException error) {
            // The extension may have been created again, in another schema.
            if ("42883".equals(error.getSQLState()) || "3F000".equals(error.getSQLState())) {
                schema = null;
            }
            throw IdGenException.of(error);
        }
    }

    private static void require(boolean isRight) {
        if (!isRight) {
            throw new IdGenException.Unavailable("the reply does not answer the request", null);
        }
    }

    /** It fails for a namespace that is DISABLED. */
    Description describe(Connection connection, String namespace) {
        String selection = "generator, status = 'DISABLED', audit, "
                + "coalesce(extract(epoch FROM period_ends_at - pg_catalog.clock_timestamp()) * 1e9, 1e18)::int8 "
                + "FROM @.id_describe(" + literal(namespace) + ")";
        Description described = query(connection, selection,
                row -> new Description(row.getString(2), row.getBoolean(3), row.getBoolean(4), row.getLong(5))).get(0);
        if (described.isDisabled()) {
            String message = "namespace " + namespace + " is DISABLED";
            throw new IdGenException.Disabled(message, new SQLException(message, "55000"));
        }
        return described;
    }

    Bounds bounds(Connection connection, String namespace) {
        return query(connection, "epoch, floor, max_id, size_max, step FROM @.id_reserve_bounds(" + literal(namespace) + ")",
                row -> new Bounds(row.getString(2), row.getLong(3), row.getLong(4), row.getLong(5), row.getLong(6))).get(0);
    }

    List<Run> ranges(Connection connection, String namespace, long size, long expiresAt) {
        List<Run> runs = query(connection, "first_id, last_id FROM @.id_reserve(" + literal(namespace) + ", " + size + ")",
                row -> new Run(row.getLong(2), row.getLong(3) - row.getLong(2) + 1, null, expiresAt));
        require(runs.stream().mapToLong(Run::size).sum() == size);
        return runs;
    }

    /** The result is int64, string or uuid. */
    List<Run> batch(Connection connection, String namespace, String result, long size, long expiresAt) {
        String selection = "pg_catalog.unnest(@.id_next_batch_" + result + "(" + literal(namespace) + ", " + size + "))";
        List<Object> values = query(connection, selection, row -> row.getObject(2));
        require(values.size() == size);
        return List.of(new Run(0, size, values.toArray(), expiresAt));
    }

    Grant lease(String namespace, String holder, long durationMs, String token) {
        String selection = """
                token::text, (layout ->> 'epoch_ms')::int8, (layout ->> 'tick_ms')::int8, (layout #>> '{time,shift}')::int,
                (layout #>> '{sequence,shift}')::int, (layout #>> '{sequence,bits}')::int, (layout #>> '{shard,bits}')::int,
                (datacenter_code::int8 << (layout #>> '{datacenter,shift}')::int) | (worker_id::int8 << (layout #>> '{worker,shift}')::int),
                (extract(epoch FROM valid_from) * 1000)::int8, (extract(epoch FROM valid_until) * 1000)::int8,
                (extract(epoch FROM pg_catalog.clock_timestamp()) * 1000000)::int8
                FROM @.id_lease(%s, %s, '%s milliseconds', %s::uuid)"""
                .formatted(literal(namespace), literal(holder), durationMs, literal(token));
        return withConnection(connection -> query(connection, selection, row -> new Grant(row.getString(2), row.getLong(3),
                row.getLong(4), row.getInt(5), row.getInt(6), row.getInt(7), row.getInt(8), row.getLong(9), row.getLong(10),
                row.getLong(11), row.getLong(12))).get(0));
    }

    void endLease(String token, long lastUsedMs) {
        String selection = "@.id_lease_end(" + literal(token) + "::uuid, 'epoch'::timestamptz + '" + lastUsedMs + " milliseconds')";
        withConnection(connection -> query(connection, selection, row -> row.getBoolean(2)));
    }
}
