package shop;

import idgen.hibernate.GeneratedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** Saved by Hibernate. */
@Entity
public class Product {
    @Id
    @GeneratedId("product.sku")
    private Long id;
    private String name;

    protected Product() { }

    public Product(String name) {
        this.name = name;
    }

    public Long getId() {
        return id;
    }

    public String getName() {
        return name;
    }
}
