# What every table gets, unless nilus-project.yaml says otherwise.
# The plugins are in ../plugins.toml.
sample: {rows: 1000000}
budget_minutes: 30
read_views: false
# Each source leaves out its own system schemas besides.
exclude_schemas: []
