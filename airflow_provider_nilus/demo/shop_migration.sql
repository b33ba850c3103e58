-- A hasty change, which the next build undoes: it copies personal data and breaks a view.
ALTER TABLE mart.customer_value ADD COLUMN phone VARCHAR;
UPDATE mart.customer_value AS v SET phone = c.phone FROM raw.customers AS c WHERE c.id = v.customer_id;
ALTER TABLE mart.customer_value DROP COLUMN marketing_opt_in;
