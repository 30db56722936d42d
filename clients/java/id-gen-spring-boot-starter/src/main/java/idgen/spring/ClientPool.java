package idgen.spring;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.core.env.Environment;

/**
 * The client's own connections, with the application's settings unless id-gen.url names another database. With a share of the
 * application's pool, callers that hold all of it would wait for a refill for ever. It is no DataSource bean, so nothing else takes it.
 */
record ClientPool(HikariDataSource dataSource) implements AutoCloseable {
    static ClientPool of(Environment environment, Supplier<DataSource> applications) {
        String url = environment.getProperty("id-gen.url");
        DataSource original = url == null ? DataSourceUnwrapper.unwrap(applications.get(), HikariDataSource.class) : null;
        HikariDataSource pool = new HikariDataSource();
        if (url != null) {
            pool.setJdbcUrl(url);
            pool.setUsername(environment.getProperty("id-gen.username"));
            pool.setPassword(environment.getProperty("id-gen.password"));
        } else if (original instanceof HikariDataSource hikari) {
            HikariConfig settings = new HikariConfig();
            hikari.copyStateTo(settings);
            settings.setMetricsTrackerFactory(null);
            settings.copyStateTo(pool);
        } else {
            pool = DataSourceBuilder.derivedFrom(applications.get()).type(HikariDataSource.class).build();
        }
        pool.setPoolName("id-gen");
        pool.setAutoCommit(true);
        pool.setMaximumPoolSize(4);
        pool.setMinimumIdle(1);
        pool.setConnectionTimeout(2000);
        pool.setInitializationFailTimeout(-1);
        return new ClientPool(pool);
    }

    @Override
    public void close() {
        dataSource.close();
    }
}
