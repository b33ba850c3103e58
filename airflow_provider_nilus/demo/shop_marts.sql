-- The second task, written the ways that tools and people write one.
-- Built aside and swapped in, as dbt does.
CREATE TABLE mart.customer_value__dbt_tmp AS
WITH spend AS (
    SELECT customer_id, count(DISTINCT order_id) AS orders, sum(amount) AS total, max(ordered_on) AS latest
    FROM staging.order_lines
    GROUP BY customer_id
)
SELECT
    c.customer_id,
    c.full_name,
    c.email AS contact,
    c.city,
    c.marketing_opt_in,
    coalesce(spend.orders, 0) AS orders,
    coalesce(spend.total, 0) AS lifetime_value,
    spend.latest AS last_order_on
FROM staging.customers AS c
LEFT JOIN spend USING (customer_id);
DROP TABLE IF EXISTS mart.customer_value;
ALTER TABLE mart.customer_value__dbt_tmp RENAME TO customer_value;
COMMENT ON TABLE mart.customer_value IS 'What each customer has spent so far';

CREATE TABLE IF NOT EXISTS mart.daily_revenue (
    day DATE, category VARCHAR, orders INTEGER, revenue DECIMAL(14, 2), margin DECIMAL(14, 2)
);
COMMENT ON TABLE mart.daily_revenue IS 'Revenue by day and category, less returns';
CREATE TEMP TABLE priced_lines AS
SELECT l.*, p.category, l.amount - l.quantity * p.unit_cost AS margin
FROM staging.order_lines AS l
JOIN staging.products AS p USING (product_id);
DELETE FROM mart.daily_revenue;
INSERT INTO mart.daily_revenue
SELECT ordered_on, category, count(DISTINCT order_id), sum(amount), sum(margin)
FROM priced_lines
GROUP BY 1, 2;

CREATE OR REPLACE VIEW mart.monthly_revenue AS
SELECT date_trunc('month', day) AS month, sum(revenue) AS revenue, sum(margin) / sum(revenue) AS margin_rate
FROM mart.daily_revenue
GROUP BY 1;

CREATE OR REPLACE VIEW mart.mailing_list AS
SELECT full_name, contact, lifetime_value > 2000 AS is_vip
FROM mart.customer_value
WHERE marketing_opt_in;

CREATE OR REPLACE TABLE mart.complaints_by_product AS
SELECT p.product_name, t.topic, count(*) AS tickets
FROM raw.support_tickets AS t
JOIN raw.order_items AS i USING (order_id)
JOIN staging.products AS p USING (product_id)
GROUP BY ALL;
