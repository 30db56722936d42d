package shop;

import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.annotation.Transactional;

/** Stocks products and sells one. Start it with spring.datasource.url set to a database that has id_gen. */
@SpringBootApplication
public class Shop {
    private final EntityManager entities;
    private final Sales sales;

    public Shop(EntityManager entities, Sales sales) {
        this.entities = entities;
        this.sales = sales;
    }

    public static void main(String[] arguments) {
        try (ConfigurableApplicationContext context = SpringApplication.run(Shop.class, arguments)) {
            Shop shop = context.getBean(Shop.class);
            System.out.println("Sale " + shop.sell(shop.stock(1).get(0)).getId());
        }
    }

    @Transactional
    public List<Product> stock(int count) {
        List<Product> products = IntStream.range(0, count).mapToObj(number -> new Product("Kettle")).toList();
        products.forEach(entities::persist);
        return products;
    }

    @Transactional
    public Sale sell(Product product) {
        Sale sale = new Sale(product.getId());
        sales.insert(sale);
        return sale;
    }
}
