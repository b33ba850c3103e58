# All five stages on the demo's DuckDB file, which `make demo` builds into data/.
name: shop
version: v1alpha
type: nilus
tags: [nilus, demo]
description: Inventory, lineage, profiles, PII tags and usage of the demo shop
spec:
  type: metadata
  mode: deep
  compute: default
  source:
    address: metadata+duckdb://data/shop.duckdb?query_log=data/shop-queries.csv
    options:
      service_type: duckdb
      query_log_duration: 31
      schema_filter:
        includes: [raw, staging, mart]
