-- The first task of the nightly build.
CREATE OR REPLACE VIEW staging.customers AS
SELECT
    id AS customer_id,
    first_name || ' ' || last_name AS full_name,
    lower(trim(email)) AS email,
    phone,
    city,
    marketing_opt_in,
    created_at::DATE AS signed_up_on
FROM raw.customers;

CREATE OR REPLACE VIEW staging.products AS
SELECT id AS product_id, sku, name AS product_name, category, cost_cents / 100 AS unit_cost
FROM raw.products;

CREATE OR REPLACE TABLE staging.order_lines AS
SELECT
    i.order_id,
    o.customer_id,
    i.product_id,
    o.ordered_at::DATE AS ordered_on,
    i.quantity,
    (i.quantity * i.unit_price_cents / 100)::DECIMAL(12, 2) AS amount
FROM raw.order_items AS i
JOIN raw.orders AS o ON o.id = i.order_id
WHERE o.status NOT IN ('cancelled', 'returned');
