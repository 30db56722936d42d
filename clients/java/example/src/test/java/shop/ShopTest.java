package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.awaitility.Awaitility;
import org.hibernate.SessionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** Against the server that scripts/test-clients starts. */
@EnabledIfEnvironmentVariable(named = "SPRING_DATASOURCE_URL", matches = ".+")
@SpringBootTest(properties = {"spring.jpa.properties.hibernate.generate_statistics=true", "id-gen.holder=shop"})
class ShopTest {
    @Test
    void itSavesInBatchesOnOneConnectionAndWritesIdsAsStrings(@Autowired ApplicationContext context) throws Exception {
        Shop shop = context.getBean(Shop.class);
        List<Product> products = shop.stock(1000);
        assertEquals(1000, products.stream().map(Product::getId).distinct().count());
        SessionFactory sessions = context.getBean(EntityManagerFactory.class).unwrap(SessionFactory.class);
        assertTrue(sessions.getStatistics().getPrepareStatementCount() <= 10);

        Sale sale = shop.sell(products.get(0));
        ObjectMapper json = context.getBean(ObjectMapper.class);
        assertEquals("{\"productId\":\"1\",\"id\":\"" + sale.getId() + "\"}", json.writeValueAsString(sale));
        assertEquals("{\"id\":\"1\",\"name\":\"Kettle\"}", json.writeValueAsString(products.get(0)));
        String maker = "SELECT instance_id FROM sale, id_gen.explain('shop.sale', id)";
        assertEquals("shop", context.getBean(JdbcTemplate.class).queryForObject(maker, String.class));

        assertEquals(Status.UP, context.getBean("idGenHealthIndicator", HealthIndicator.class).health().getStatus());
        MeterRegistry meters = context.getBean(MeterRegistry.class);
        Awaitility.await().until(() -> meters.find("idgen.time.left").timeGauges().size() == 2);
        assertEquals(1000, meters.get("idgen.issued").tag("namespace", "product.sku").functionCounter().count());
        double minutes = meters.get("idgen.time.left").tag("namespace", "shop.sale").timeGauge().value(TimeUnit.MINUTES);
        assertTrue(minutes > 1.5 && minutes < 2.5);
    }
}
