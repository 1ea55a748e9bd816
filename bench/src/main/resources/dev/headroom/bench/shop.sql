-- The frameworks' shop: joins, indexes of several kinds, foreign keys and a trigger.
DROP TABLE IF EXISTS line_items, orders, products, customers;
CREATE TABLE customers (id bigserial PRIMARY KEY, email varchar(254) NOT NULL UNIQUE, name varchar(100) NOT NULL);
CREATE TABLE products (
    id bigserial PRIMARY KEY,
    sku varchar(32) NOT NULL UNIQUE,
    title text NOT NULL,
    price numeric(10, 2) NOT NULL,
    stock integer NOT NULL
);
CREATE TABLE orders (
    id bigserial PRIMARY KEY,
    customer_id bigint NOT NULL REFERENCES customers,
    state varchar(16) NOT NULL,
    total numeric(12, 2) NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE TABLE line_items (
    id bigserial PRIMARY KEY,
    order_id bigint NOT NULL REFERENCES orders,
    product_id bigint NOT NULL REFERENCES products,
    quantity integer NOT NULL
);

INSERT INTO customers (email, name) SELECT 'c' || n || '@example.com', 'Customer ' || n FROM generate_series(1, 5000) n;
INSERT INTO products (sku, title, price, stock) SELECT 'sku-' || n, 'Product ' || n, n % 90 + 9.99, 1000000 FROM generate_series(1, 5000) n;
INSERT INTO orders (customer_id, state, total, created_at)
SELECT n % 5000 + 1, CASE WHEN n % 50 = 0 THEN 'open' ELSE 'paid' END, 10, now() FROM generate_series(1, 20000) n;
INSERT INTO line_items (order_id, product_id, quantity) SELECT n % 20000 + 1, n * 7 % 5000 + 1, 1 FROM generate_series(1, 50000) n;

CREATE INDEX ON orders (customer_id, created_at);
CREATE INDEX ON orders (state) WHERE state = 'open';
CREATE INDEX ON line_items (order_id);
CREATE INDEX ON line_items (product_id);

CREATE OR REPLACE FUNCTION add_to_total() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE orders SET total = total + NEW.quantity * (SELECT price FROM products WHERE id = NEW.product_id) WHERE id = NEW.order_id;
    RETURN NEW;
END $$;
CREATE TRIGGER add_to_total AFTER INSERT ON line_items FOR EACH ROW EXECUTE FUNCTION add_to_total();
ANALYZE customers, products, orders, line_items;
