package benches;

import com.zaxxer.hikari.HikariDataSource;
import idgen.IdGenClient;
import idgen.hibernate.GeneratedId;
import idgen.hibernate.GeneratedIdGenerator;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** 100,000 rows through Hibernate, beside a pooled sequence with its usual 50 IDs a call. */
@State(Scope.Benchmark)
public class Inserts {
    /** Its ID is from id_gen. */
    @Entity(name = "ours")
    public static class Ours {
        @Id
        @GeneratedId("rows")
        private Long id;
    }

    /** Its ID is from the sequence. */
    @Entity(name = "theirs")
    public static class Theirs {
        @Id
        @GeneratedValue(strategy = GenerationType.SEQUENCE)
        private Long id;
    }

    private HikariDataSource pool;
    private IdGenClient ids;
    private SessionFactory sessions;

    @Setup
    public void start() throws SQLException {
        pool = Calls.connect("SELECT id_gen.register('rows', 'SEGMENT')");
        ids = new IdGenClient(pool);
        Configuration configuration = new Configuration().addAnnotatedClass(Ours.class).addAnnotatedClass(Theirs.class);
        configuration.getProperties().putAll(Map.of("hibernate.connection.datasource", pool, GeneratedIdGenerator.SETTING, ids,
                "hibernate.jdbc.batch_size", "1000", "hibernate.hbm2ddl.auto", "create"));
        sessions = configuration.buildSessionFactory();
    }

    @TearDown
    public void stop() {
        sessions.close();
        ids.close();
        pool.close();
    }

    private void insert(Supplier<Object> row) {
        sessions.inTransaction(session -> Stream.generate(row).limit(100_000).forEach(session::persist));
    }

    @Benchmark
    public void generatedId() {
        insert(Ours::new);
    }

    @Benchmark
    public void pooledSequence() {
        insert(Theirs::new);
    }
}
