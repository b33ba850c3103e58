-- The last task only reads.
SELECT full_name, contact FROM mart.mailing_list WHERE is_vip;
SELECT month, revenue FROM mart.monthly_revenue;
