SELECT id_gen.register('product.sku', 'SEGMENT'), id_gen.register('shop.sale', 'SNOWFLAKE');
SELECT id_gen.set_aside_workers('shop.sale', 8);
CREATE TABLE IF NOT EXISTS product (id bigint PRIMARY KEY, name text);
CREATE TABLE IF NOT EXISTS sale (id bigint PRIMARY KEY, product_id bigint REFERENCES product);
