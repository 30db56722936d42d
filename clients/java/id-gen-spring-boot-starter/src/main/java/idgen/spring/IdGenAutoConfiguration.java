package idgen.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.fasterxml.jackson.databind.module.SimpleModule;
import idgen.IdGen;
import idgen.IdGenClient;
import idgen.Options;
import idgen.hibernate.GeneratedIdGenerator;
import idgen.jackson.IdModule;
import idgen.mybatis.NamespaceIdentifierGenerator;
import io.micrometer.core.instrument.binder.MeterBinder;
import javax.sql.DataSource;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernatePropertiesCustomizer;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Makes an {@link IdGen} from the properties id-gen.*, unless the application has one, and plugs it into the libraries that it finds. */
@AutoConfiguration(after = DataSourceAutoConfiguration.class)
@ConditionalOnProperty(name = "id-gen.enabled", matchIfMissing = true)
public class IdGenAutoConfiguration {
    @Bean
    @Lazy
    ClientPool idGenPool(Environment environment, ObjectProvider<DataSource> dataSource) {
        return ClientPool.of(environment, dataSource::getObject);
    }

    @Bean
    @ConditionalOnMissingBean(IdGen.class)
    IdGenClient idGenClient(Environment environment, ClientPool pool) {
        return new IdGenClient(pool.dataSource(), Binder.get(environment).bindOrCreate("id-gen", Options.class));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class ForActuator {
        @Bean
        HealthIndicator idGenHealthIndicator(IdGen ids) {
            return ids instanceof IdGenClient client ? new ClientHealth(client) : () -> Health.unknown().build();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterBinder.class)
    static class ForMicrometer {
        @Bean
        MeterBinder idGenMetrics(IdGen ids) {
            return ids instanceof IdGenClient client ? new ClientMetrics(client) : registry -> { };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(BeforeExecutionGenerator.class)
    static class ForHibernate {
        @Bean
        HibernatePropertiesCustomizer idGenHibernateSetting(IdGen ids) {
            return settings -> settings.put(GeneratedIdGenerator.SETTING, ids);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(IdentifierGenerator.class)
    static class ForMyBatisPlus {
        @Bean
        @ConditionalOnMissingBean
        IdentifierGenerator idGenIdentifierGenerator(IdGen ids, Environment environment) {
            return new NamespaceIdentifierGenerator(ids, environment.getProperty("id-gen.default-namespace"));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(SimpleModule.class)
    static class ForJackson {
        @Bean
        IdModule idGenJacksonModule() {
            return new IdModule();
        }
    }
}
