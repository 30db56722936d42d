package benches;

import com.zaxxer.hikari.HikariDataSource;
import idgen.IdGenClient;
import idgen.Options;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import me.ahoo.cosid.jdbc.JdbcIdSegmentDistributor;
import me.ahoo.cosid.segment.SegmentChainId;
import me.ahoo.cosid.segment.concurrent.PrefetchWorkerExecutorService;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One call, beside CosId on the same database. Both snowflakes have 19 bits of sequence, so that those are not the limit. */
@State(Scope.Benchmark)
public class Calls {
    private HikariDataSource pool;
    private IdGenClient ids;
    private SegmentChainId chain;
    private MillisecondSnowflakeId snowflake;

    static HikariDataSource connect(String setup) throws SQLException {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(System.getenv("SPRING_DATASOURCE_URL"));
        try (Connection connection = pool.getConnection(); Statement statement = connection.createStatement()) {
            statement.execute(setup);
        }
        return pool;
    }

    @Setup
    public void start() throws SQLException {
        pool = connect("""
                SELECT id_gen.register('segment', 'SEGMENT'), id_gen.set_aside_workers('local', 4)
                FROM id_gen.register('local', 'SNOWFLAKE', options => '{"layout": "time=41 worker=3 sequence=19"}');
                CREATE TABLE IF NOT EXISTS cosid (name text PRIMARY KEY, last_max_id bigint, last_fetch_time bigint);
                INSERT INTO cosid VALUES ('bench.segment', 0, 0) ON CONFLICT DO NOTHING""");
        ids = new IdGenClient(pool, Options.DEFAULTS.withLocal(Set.of("local")));
        chain = new SegmentChainId(new JdbcIdSegmentDistributor("bench", "segment", 1000,
                "UPDATE cosid SET last_max_id = last_max_id + ? WHERE name = ?", "SELECT last_max_id FROM cosid WHERE name = ?", pool));
        snowflake = new MillisecondSnowflakeId(1_704_067_200_000L, 41, 3, 19, 1);
    }

    @TearDown
    public void stop() {
        ids.close();
        PrefetchWorkerExecutorService.shared().shutdown();
        pool.close();
    }

    @Benchmark
    public long segment() {
        return ids.nextId("segment");
    }

    @Benchmark
    public long segmentOfCosId() {
        return chain.generate();
    }

    @Benchmark
    public long snowflake() {
        return ids.nextId("local");
    }

    @Benchmark
    public long snowflakeOfCosId() {
        return snowflake.generate();
    }
}
